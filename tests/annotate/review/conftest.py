import shutil
import threading

import pytest
from playwright.sync_api import Error

from annotate import Scheme
from annotate.audio.source import Source
from annotate.corpus.pairing import Entry
from annotate.review.server import open_server
from tests.annotate.review.proposals import PROPOSED

# Notes each sound that is started: its length, and every 16th sample of both ears.
_RECORD_SOUNDS = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...given) {
  played.push([0, 1].map((ear) => [...this.buffer.getChannelData(ear).filter((_, index) => index % 16 === 0)]));
  return start.apply(this, given);
};
"""


class Tab:
    """The review page in one tab of a browser."""

    def __init__(self, page, address, server):
        self.page, self.address, self.server = page, address, server

    def text(self, element):
        return self.page.locator(f"#{element}").text_content()

    def shows(self, element, text):
        self.page.locator(f"#{element}", has_text=text).wait_for()

    def settle(self):
        """Wait until nothing is on its way, and the screen shows what the keys act on."""
        self.page.wait_for_function("() => document.body.ariaBusy === 'false'")

    def press(self, *keys, then=None):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()
        if then:
            self.shows("facts", then)

    def come_back(self):
        """As from another window."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")
        self.settle()

    def drag(self, start, end, height, shown):
        """Between two times in a view of so many seconds from 0, at a share of its height."""
        box, mouse = self.page.locator("#view").bounding_box(), self.page.mouse
        mouse.move(box["x"] + 40 + (box["width"] - 40) * start / shown, y := box["y"] + height * box["height"])
        mouse.down()
        mouse.move(box["x"] + 40 + (box["width"] - 40) * end / shown, y, steps=3)
        mouse.up()
        self.settle()

    def menu(self):
        return self.page.locator("#recording option").all_text_contents()


@pytest.fixture
def labels(tmp_path):
    PROPOSED.save(tmp_path / "x.TextGrid")
    return tmp_path / "x.TextGrid"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, playwright):
    if not (program := shutil.which(request.param)):
        pytest.skip(f"{request.param} is not installed")
    # This channel drives Firefox as it is released, and not a build of Playwright's own.
    options = {"channel": "moz-firefox"} if request.param == "firefox" else {}
    browser = getattr(playwright, request.param).launch(executable_path=program, **options)
    try:
        browser.new_context().close()
    except Error as error:
        if "unknown command" not in error.message:
            raise
        pytest.skip(f"this Playwright cannot drive this {request.param}: {error.message}")
    else:
        yield browser
    finally:
        browser.close()


@pytest.fixture
def open_page(browser, session_wav):
    """Serves some label files or entries and opens the page, or opens another tab `beside` one."""
    servers, errors, context = [], [], browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(20_000)
    context.add_init_script(_RECORD_SOUNDS)

    def start(*files, audio=session_wav, beside=None):
        if beside:
            server, address = beside.server, beside.address
        else:
            entries = [file if isinstance(file, Entry) else Entry(Source(file.stem, audio), file) for file in files]
            server, address = open_server(entries, Scheme())
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            servers.append(server)
        tab = Tab(context.new_page(), address, server)
        tab.page.on("pageerror", lambda error: errors.append(error))
        tab.page.on("request", lambda sent: sent.url.startswith((address, "data:")) or errors.append(sent.url))
        tab.page.goto(address)
        tab.settle()
        return tab

    yield start
    context.close()
    for server in servers:
        server.shutdown()
    assert not errors
