import pytest

from memoryhub.distill.review.demands import SAME_DEMAND, demand_of, likeness
from memoryhub.distill.review.steering import steers_in, without_protest
from tests.distill.turns import TUNING, UNSEEN, labelled


def precision_and_recall(turns):
    judged = [(bool(steers_in(lines, has_stopped=stops)), wanted) for lines, stops, wanted in labelled(turns)]
    right = sum(offered and wanted for offered, wanted in judged)
    return right / sum(offered for offered, _ in judged), right / sum(wanted for _, wanted in judged)


@pytest.mark.parametrize(
    ("turns", "least_precision", "least_recall"),
    [(TUNING, 0.99, 0.99), (UNSEEN, 0.85, 0.6)],
    ids=["tuning", "unseen"],
)
def test_corrections_rules_and_decisions_steer_and_little_else_does(turns, least_precision, least_recall):
    precision, recall = precision_and_recall(turns)
    assert precision >= least_precision and recall >= least_recall


def test_the_agent_s_giving_way_marks_a_correction_in_any_words():
    said, answer = ["the warehouse counts in pallets"], "You're absolutely right. I will convert."
    assert steers_in(said, answer=answer) and not steers_in(said, answer="I will convert.")
    assert not steers_in(["isnt that in pallets?"], answer=answer)


def test_a_correction_is_found_above_a_pasted_log_and_without_it():
    [steer] = steers_in(["no, use pnpm not npm", "npm ERR! you must never do that"])
    assert steer.statement.text == "no, use pnpm not npm"
    assert without_protest(steer.statement.text) == "use pnpm not npm"


def test_what_had_to_be_said_again_outranks_a_passing_correction():
    texts = ("I told you not to touch the migrations", "no, the header is blue")
    again, passing = (steers_in([text])[0].score for text in texts)
    assert again > passing


@pytest.mark.parametrize(
    ("one", "other", "are_same"),
    [
        ("no, use pnpm not npm", "we use pnpm here", True),
        ("no, use pnpm not npm", "non, utilise pnpm pas npm", True),
        ("no, use pnpm not npm", "ugh you used npm again", True),
        ("stop adding comments everywhere", "no comments in the code please", True),
        ("stop adding comments everywhere", "arrête de mettre des commentaires partout", True),
        ("I told you not to touch the migrations", "leave the migrations alone", True),
        ("I told you not to touch the migrations", "never edit old migrations", True),
        ("always run the linter before you commit", "dont forget to lint before committing", True),
        ("no, use pnpm not npm", "no, use npm not pnpm", False),
        ("I told you not to touch the migrations", "always run the migrations first", False),
        ("dont touch the lockfile", "dont touch the migrations", False),
        ("dont mock the database in tests", "never skip tests", False),
        ("no, the invoice total is wrong", "no, the invoice date is in utc", False),
    ],
)
def test_the_same_demand_in_other_words(one, other, are_same):
    assert (likeness(demand_of(one), demand_of(other)) >= SAME_DEMAND) == are_same
