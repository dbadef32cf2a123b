"""The trade-offs paper, which an experiment follows unless it says otherwise."""

from attrveil.core.calls import Call
from attrveil.papers.paper import Paper

ADVERSARIAL = ("alt-up", "max-ent", "grl")
PRIVATE = ("ldp", "dpsgd")  # differentially private; the paper claims no theorem for these


class TradeoffsPaper(Paper):
    chapter = "attrveil.papers.tradeoffs.chapter:write_chapter"
    figures = ("figure-1", "figure-2", "certified-frontier")

    def protocol(self) -> Call:
        return Call(code="attrveil.papers.tradeoffs.protocol:TradeoffsProtocol", arguments={})
