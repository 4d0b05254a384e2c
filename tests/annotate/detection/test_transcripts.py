import json
import shutil

import pytest
import soundfile

import annotate
from annotate import Annotation, InputError, Scheme, Span
from annotate.review.session import Session
from annotate.storage.transcripts import read_transcript

SAID = {"Anna": [(1, 1.5, "Um,"), (1.5, 1.9, "so")], "Bo": [(2.2, 2.6, "yeah")]}
UTTERANCES = {"Anna": [(1, 1.9, "Um, so")], "Bo": [(2.2, 2.6, "yeah")]}


def whisperx(said):
    segments = [
        {
            "start": own[0][0],
            "end": own[-1][1],
            "text": "",
            "words": [dict(zip(("start", "end", "word"), w, strict=True)) for w in own],
        }
        | ({"speaker": who} if who else {})
        for who, own in said.items()
    ]
    return json.dumps({"segments": segments})


FILES = {
    "whisperx.json": (whisperx(SAID), SAID),
    "whisper.json": (whisperx({"": SAID["Anna"]}), {"": SAID["Anna"]}),
    "segments.json": ('{"segments": [{"start": 1, "end": 1.9, "text": " Um, so"}]}', {"": UTTERANCES["Anna"]}),
    "numeral.json": (
        '{"segments": [{"start": 1, "end": 3, "words": [{"word": "a", "start": 1, "end": 2}, {"word": "12"}]}]}',
        {"": [(1, 2, "a"), (2, 3, "12")]},
    ),
    "mfa.json": (
        json.dumps(
            {
                "start": 0,
                "end": 3,
                "tiers": {
                    f"{who} - {layer}": {"type": "interval", "entries": own}
                    for who, own in SAID.items()
                    for layer in ("words", "phones")
                },
            }
        ),
        SAID,
    ),
    "mfa.csv": (
        'begin,end,label,type,speaker\n1,1.5,"Um,",words,Anna\n1.5,1.9,so,words,Anna\n1,1.3,AH1,phones,Anna\n'
        "2.2,2.6,yeah,words,Bo\n",
        SAID,
    ),
    "x.srt": (
        "1\r\n00:00:01,000 --> 00:00:01,900\r\n[Anna]: <i>Um,</i>\r\nso\r\n\r\n"
        "2\r\n00:00:02,200 --> 00:00:02,600\r\nBo: yeah",
        UTTERANCES,
    ),
    "plain.srt": (
        "\ufeff1\n00:00:01,000 --> 00:00:01,900\nUm, so\n\n2\n00:00:02,000 --> 00:00:03,000\n\n",
        {"": UTTERANCES["Anna"]},
    ),
    "x.vtt": (
        "WEBVTT\n\nNOTE x\n\n00:01.000 --> 00:01.900\n<v Anna>Um, so\n\n"
        "id\n00:02.200 --> 00:02.600\n<v.loud Bo>yeah</v>\n",
        UTTERANCES,
    ),
    "x.cha": (
        "@UTF8\n@Begin\n*ANN:\t&-um so [/] so . \x151000_1900\x15\n*BOB:\tyeah . \x152200_2600\x15\n@End\n",
        {"ANN": [(1, 1.9, "um so so .")], "BOB": [(2.2, 2.6, "yeah .")]},
    ),
    "numbered.csv": (
        "Participant,Start,End,Sentence\nAnna.1,00:01.0,00:01.9,so\n"
        "Bo.1,00:02.2,00:02.6,yeah\nAnna.2,00:03.0,00:04.0,we go\n",
        {"Anna": [(1, 1.9, "so"), (3, 4, "we go")], "Bo": [(2.2, 2.6, "yeah")]},
    ),
    "whisper.tsv": ("start\tend\ttext\n1000\t1900\tUm, so\n", {"": UTTERANCES["Anna"]}),
}


@pytest.mark.parametrize("name", FILES)
def test_each_kind_of_transcript(tmp_path, name):
    text, expected = FILES[name]
    (tmp_path / name).write_bytes(text.encode())
    transcript = read_transcript(tmp_path / name, Scheme())
    assert {who: [word[:3] for word in own] for who, own in transcript.words.items()} == expected
    assert list(transcript.talk) == [who for who in expected if who]


@pytest.mark.parametrize("name", ["whisperx.json", "whisper.json", "mfa.json", "mfa.csv"])
def test_timed_words_give_tokens_with_their_forms(tmp_path, name):
    (tmp_path / name).write_text(FILES[name][0])
    labels = Annotation.load(tmp_path / name, Scheme(words="en"))
    assert labels.tiers[labels.speakers[0]] == [Span(1, 1.5, "filler", form="um"), Span(1.5, 1.9, "speech")]
    with pytest.raises(InputError, match="--words en"):
        Annotation.load(tmp_path / name)


def test_whole_utterances_are_not_taken_for_words(refused, tmp_path):
    Annotation({}, 9, other_tiers={"A": [Span(1, 4, "I was, um, thinking that")]}).save(tmp_path / "x.TextGrid")
    assert "--transcript" in refused("convert", tmp_path / "x.TextGrid", tmp_path / "x.csv", "--words", "en")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.srt", "1\n00:00:01,000 --> 00:00:02,000\nso\n\n2\n00:00:0x,000 --> 00:00:04,000\nwe\n", "subtitles"),
        ("x.vtt", "hello", "subtitles"),
        ("x.cha", "@Begin\n*ANN:\tso .\n@End\n", "none of its utterances has times"),
        ("x.json", whisperx({"": [(500, 501, "so")]}), "goes on until 500 s"),
    ],
)
def test_a_transcript_that_cannot_be_used_is_refused(refused, session_wav, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    assert cause in refused("annotate", session_wav, "--transcript", tmp_path / name, "--out", tmp_path / "x.TextGrid")


@pytest.fixture(scope="module")
def spoken(session_wav):
    """A word for each stretch of the example's speech, and none for its tokens. Bo's channel is named first."""
    truth = Annotation.load(session_wav.with_suffix(".TextGrid"))
    speech = {
        who: [span for span in truth.tiers[letter] if span.label == "speech"]
        for who, letter in (("Bo", "B"), ("Anna", "A"))
    }
    return {who: [(s.start, s.end, f"{who}{n}") for n, s in enumerate(own)] for who, own in speech.items()}


@pytest.mark.parametrize("layout", ["stereo", "mono", "nameless"])
def test_the_transcript_says_who_speaks_and_gets_the_tokens_back(session_wav, spoken, tmp_path, layout):
    samples, rate = soundfile.read(session_wav)
    said = {"": sorted(word for own in spoken.values() for word in own)} if layout == "nameless" else spoken
    (tmp_path / "x.json").write_text(whisperx(said))
    audio = samples.sum(axis=1) if layout == "mono" else samples
    labels = annotate.Detector.load().annotate(audio, rate=rate, transcript=tmp_path / "x.json")
    assert labels.speakers == (["A", "B"] if layout == "nameless" else ["Anna", "Bo"])
    for speaker, who in zip(labels.speakers, ("Anna", "Bo"), strict=True):
        words = labels.other_tiers[f"{speaker} words"]
        assert [word.label for word in words if word.label.startswith(who)] == [word[2] for word in spoken[who]]
        restored = [word.start for word in words if not word.label.startswith(who)]
        assert restored == pytest.approx([token.start for token in labels.tokens(speaker)], abs=0.03)
        assert restored[:2] == pytest.approx({"Anna": [1, 4.14], "Bo": [3.07, 5.97]}[who], abs=0.1)


def test_a_diarisation_is_followed_even_against_the_voices(chmm, session_wav, tmp_path):
    samples, rate = soundfile.read(session_wav)
    soundfile.write(tmp_path / "x.wav", samples.sum(axis=1), rate)
    (tmp_path / "x.rttm").write_text("SPEAKER x 1 0 12 <NA> <NA> host <NA> <NA>\n")
    chmm("annotate", tmp_path / "x.wav", "--transcript", tmp_path / "x.rttm", "--out", tmp_path / "x.TextGrid")
    labels = Annotation.load(tmp_path / "x.TextGrid")
    assert (labels.speakers, len(labels.tokens("host")), labels.words) == (["host"], 6, {})


@pytest.mark.parametrize("suffix", [".TextGrid", ".eaf", ".csv", ".json", ".rttm", ".txt"])
def test_the_words_stay_through_review_renaming_and_converting(chmm, decide, session_wav, spoken, tmp_path, suffix):
    (tmp_path / "in.json").write_text(whisperx(spoken))
    chmm("annotate", session_wav, "--transcript", tmp_path / "in.json", "--out", path := tmp_path / f"x{suffix}")
    before, session = Annotation.load(path), Session(path, Scheme())
    decide(session, before.tokens("Anna")[0][:3], "accepted", speaker="Anna")
    session.change_speakers("one", lambda lanes: lanes, {"Anna": "Ann"})
    assert not chmm("convert", path, tmp_path / "y.TextGrid").stderr
    after = Annotation.load(tmp_path / "y.TextGrid")
    assert [[word.label for word in own] for own in after.words.values()] == [
        [word.label for word in own] for own in before.words.values()
    ]
    assert list(after.words) == ["Ann", "Bo"]


def test_a_folder_of_transcripts(chmm, session_wav, spoken, tmp_path):
    for folder in ("audio/day 1", "text"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("day 1/x.wav", "y.wav"):
        shutil.copy(session_wav, tmp_path / "audio" / name)
    (tmp_path / "text" / "x.json").write_text(whisperx(spoken))
    (tmp_path / "text" / "x.txt").write_text("as Whisper writes it too")
    arguments = "annotate", tmp_path / "audio", "--transcript", tmp_path / "text", "--out", tmp_path / "out"
    assert "y.wav: has no transcripts" in chmm(*arguments).stderr
    assert list(Annotation.load(tmp_path / "out" / "day 1" / "x.TextGrid").words) == ["Anna", "Bo"]
    (tmp_path / "text" / "x.json").write_text(whisperx(SAID))
    assert "another --transcript" in chmm(*arguments).stderr


def test_adding_to_the_transcript_itself_keeps_its_words(chmm, session_wav, tmp_path):
    theirs = {"A words": [Span(0.3, 0.9, "so")], "B words": [Span(8.3, 9, "then")]}
    Annotation({}, 11.53, other_tiers=theirs).save(path := tmp_path / "x.TextGrid")
    for _ in range(2):
        assert chmm("annotate", session_wav, "--transcript", path, "--out", path, "--add", "--overwrite").exit_code == 0
    tiers = {
        tier.name: [span for span in tier.spans if span.label]
        for tier in annotate.storage.label_file.LabelFile(path).document.tiers
    }
    assert (tiers["A words"], len(tiers["chmm A words"]), len(tiers)) == (theirs["A words"], 4, 11)
