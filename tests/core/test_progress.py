import io
import logging

from attrveil.core.progress import counted, showing_progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown_on(stream, monkeypatch):
    monkeypatch.setattr("sys.stderr", stream)
    log = logging.getLogger("attrveil.training")
    with showing_progress():
        log.info("Fitting")
        for epoch in range(30):
            log.info("Epoch %d", epoch, extra=counted(epoch, 30))
    return stream.getvalue()


def test_a_terminal_gets_one_bar(monkeypatch):
    shown = shown_on(Terminal(), monkeypatch)
    assert ("29/30" in shown, "\n" in shown) == (True, False)


def test_a_log_gets_no_line_for_each_epoch(monkeypatch):
    assert shown_on(io.StringIO(), monkeypatch) == "Fitting\n"
