import numpy as np

from annotate.detection.specialists import Anchors, Kinds, Projection, Specialist, choose

# Speech in general is at 0, and its steps vary widely along the last direction alone.
ANCHORS = Anchors(np.zeros(4), np.zeros((1, 4)), np.array([[0, 0, 0, 10.0, 0]]))
HEAD = np.zeros((5, 2))


def specialist(*centres):
    return Specialist(HEAD, Kinds(np.array(centres, float).reshape(-1, 4)))


def chosen(specialists, *profile):
    return choose(specialists, np.array(profile, float), ANCHORS)


def test_one_shared_trait_does_not_make_up_for_many_others():
    assert chosen([specialist([1, 0, 0, 0])], 1, 0.5, 0.5, 0) == 0
    assert chosen([specialist([1, 0, 0, 0])], 1.5, 4, 4, 0) is None


def test_what_varies_from_step_to_step_counts_for_little():
    assert chosen([specialist([1, 0, 0, 0])], 1, 0, 0, 4) == 0
    assert chosen([specialist([1, 0, 0, 0])], 1, 0, 4, 0) is None


def test_the_later_specialist_wins_unless_an_earlier_one_is_far_more_like_the_recording():
    earlier, later = specialist([1, 0, 0, 0]), specialist([1, 1.5, 0, 0])
    assert chosen([earlier, later], 1, 0.4, 0, 0) == 1
    assert chosen([earlier, later], 1, 0, 0, 0) == 0


def test_a_specialist_of_version_2_gets_only_what_no_later_one_takes():
    both = [Specialist(HEAD, Projection(np.array([1.0, 0, 0, 0, 0]))), specialist([1, 1, 0, 0])]
    assert chosen(both, 2, 1, 0, 0) == 1
    assert chosen(both, 2, -2, 0, 0) == 0
    assert chosen(both, 0.1, -2, 0, 0) is None


def test_a_specialist_without_centres_labels_everything():
    assert choose([specialist()], np.ones(4), None) == 0
