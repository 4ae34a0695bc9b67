import sentlab
from sentlab.commands.studies.demo import print_demo


def demo_of(arms, capsys):
    print_demo(sentlab.tune({"corpora": ["synthetic"], "seeds": 2, "arms": arms}).summary)
    return capsys.readouterr().out


def test_the_winner_comes_first_and_the_table_fits_a_terminal(here, capsys):
    shown = demo_of(["nb", "binb"], capsys)
    first, second = (line for line in shown.splitlines() if "counts of" in line)
    assert (first.split()[0], first.split()[-1]) == ("binb", "best") and "clearly behind" in second
    assert "binb wins" in shown and max(map(len, shown.splitlines())) <= 80


def test_no_winner_is_claimed_over_an_equal_arm(here, capsys):
    shown = demo_of(["nb", "binb", {"name": "twin", "model": "binb"}], capsys)
    assert "binb is the best, but is not clearly ahead of twin." in shown and "wins" not in shown
