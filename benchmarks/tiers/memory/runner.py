"""Sends each question after its whole conversation. A summariser or a memory is just the compressor."""

import msgspec

from headroom_probes.analyzer.model.figures import count
from headroom_probes.benchmarks.tiers.before_after import measure_case
from headroom_probes.benchmarks.tiers.cases import EvalCase, shuffled
from headroom_probes.benchmarks.tiers.memory import locomo
from headroom_probes.benchmarks.tiers.memory.locomo import Question, Utterance
from headroom_probes.benchmarks.tiers.results import BenchmarkResult, EvalResult, Method
from headroom_probes.benchmarks.tiers.run import BenchmarkRun
from headroom_probes.benchmarks.tiers.verdicts import conclude
from headroom_probes.records.errors import NothingMeasured
from headroom_probes.records.model import Message, Request

_INSTRUCTION = (
    "The last message is a question about the conversation before it. Answer in as few words as you can, "
    "and give a date as a date, not as 'yesterday'. If the conversation does not hold the answer, reply: "
    "unanswerable"
)


def run_memory(run: BenchmarkRun, *, with_model: bool) -> BenchmarkResult:
    """With no model, a case is right if all its evidence is still in the request."""
    settings = run.settings
    path = locomo.find_file(settings.data)
    questions = locomo.read_questions(path)
    if not with_model:
        questions = _with_evidence(run, questions)
    if not questions:
        raise NothingMeasured(f"There are no questions to run ({path}).")
    n = settings.n or (locomo.DEFAULT_CASES if with_model else len(questions))
    questions = [questions[index] for index in shuffled(len(questions), settings.seed)[:n]]
    measure = _ask if with_model else _look_for_evidence
    cases = run.each(locomo.TITLE, lambda question: measure(run, question), questions)
    method: Method = "before_after" if with_model else "compression_only"
    result = conclude(locomo.NAME, locomo.TITLE, method, cases, source=str(path), margin=settings.margin)
    if result.passed and not with_model:
        result.reason = f"the evidence of all {count(len(cases), 'question')} stayed in view"
    for category in locomo.CATEGORIES.values():
        if chosen := [case for case, each in zip(cases, questions, strict=True) if each.category == category]:
            part = conclude(category, category, method, chosen, margin=settings.margin)
            result.categories.append(msgspec.structs.replace(part, cases=[]))
    return result


def _with_evidence(run: BenchmarkRun, questions: list[Question]) -> list[Question]:
    answerable = [question for question in questions if question.answer is not None]
    if unanswerable := len(questions) - len(answerable):
        run.note(f"left out: {count(unanswerable, 'unanswerable question')}, which only a model can decline")
    found = [question for question in answerable if question.evidence]
    if missing := len(answerable) - len(found):
        run.note(f"left out: {count(missing, 'question')} whose evidence the file does not give")
    return found


def _request(question: Question) -> Request:
    history = (Message(turn.role, turn.as_text()) for turn in question.history)
    return Request((Message("system", _INSTRUCTION), *history, Message("user", question.text)), ())


def _ask(run: BenchmarkRun, question: Question) -> EvalResult:
    is_answerable = question.answer is not None
    case = EvalCase(
        question.id, "", question.text, question.answer, scoring="judge" if is_answerable else "unanswerable"
    )
    return measure_case(run, locomo.NAME, case, _request(question))


def _look_for_evidence(run: BenchmarkRun, question: Question) -> EvalResult:
    result, sent = run.compress_only(locomo.NAME, question.id, _request(question))
    result.query, result.ground_truth = question.text, question.answer
    if sent is None:
        return result
    shown = _squeezed("\n".join(message.text for message in sent.messages))
    missing = [turn for turn in question.evidence if not _is_in_view(turn, question, shown)]
    result.planted, result.planted_in_view = len(question.evidence), len(question.evidence) - len(missing)
    result.problems = [f"{turn.id} {turn.as_text()}" for turn in missing]
    if _squeezed(question.text) not in shown:
        result.problems.append(f"the question itself: {question.text}")
    result.correct_original, result.correct_compressed = True, not result.problems
    return result


def _is_in_view(turn: Utterance, question: Question, shown: str) -> bool:
    """A memory may lay a turn out as it likes, but must keep its words, and its date if that is asked for."""
    if any(turn.text in other.text for other in question.history if other is not turn):
        # Those words alone may have come from the other turn.
        return _squeezed(turn.as_text()) in shown
    parts = [turn.text, turn.picture, turn.date if question.category == locomo.TIME else ""]
    return all(_squeezed(part) in shown for part in parts)


def _squeezed(text: str) -> str:
    return " ".join(text.split())
