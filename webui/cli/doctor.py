"""`duiyi doctor`."""

from argparse import Namespace

from inference.core.message import printable
from inference.core.settings import Settings
from inference.service.doctor import checkup


def doctor(_: Namespace, settings: Settings) -> int:
    problems = 0
    for title, findings in checkup(settings):
        print(title)
        for text, advice, is_problem in findings:
            if is_problem:
                problems += 1
            print(printable(f"  PROBLEM: {text}" if is_problem else f"  {text}"), flush=True)
            if advice:
                print(printable(f"    {advice}"), flush=True)
    print(f"\nProblems to mend first: {problems}" if problems else "\nNothing stands in the way.")
    return 1 if problems else 0
