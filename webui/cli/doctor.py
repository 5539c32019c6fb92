"""`duiyi doctor`."""

from inference.core.message import printable
from inference.core.settings import Settings
from inference.service.doctor import checkup


def doctor(settings: Settings) -> int:
    problems = 0
    for title, findings in checkup(settings):
        print(title)
        for text, advice, is_problem in findings:
            problems += is_problem
            print(printable(f"  {'PROBLEM: ' * is_problem}{text}" + f"\n    {advice}" * bool(advice)), flush=True)
    print(f"\nProblems to mend first: {problems}" if problems else "\nNothing stands in the way.")
    return int(bool(problems))
