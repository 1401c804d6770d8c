import subprocess

import pytest
from dotenv import dotenv_values
from hypothesis import example, given, settings
from hypothesis import strategies as st

from chandlery.cli.client.env_file import render_env_file, to_env_variables
from chandlery.cli.client.errors import CliError

_PIECES = [*"'\"\\$`{}#=!% \t\nan", "${HOME}", "$(id)", "\\n", "é", "\u2028"]


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(_PIECES)).map("".join), min_size=1, max_size=20))
@example(["p@ss:w/o#r%d,= ?", "-----BEGIN-----\nMIIB\n-----END-----\n", "it's $5 `a`\\", ""])
def test_a_shell_and_dotenv_read_the_same_values(tmp_path_factory, values):
    variables = {f"KEY_{number}": value for number, value in enumerate(values)}
    path = tmp_path_factory.getbasetemp() / "awkward.env"
    path.write_text(render_env_file(variables), "utf-8")
    assert variables.items() <= dotenv_values(path).items()
    script = '. "$0"; printf "%s\\0" ' + " ".join(f'"${name}"' for name in variables)
    for shell in ("sh", "bash"):
        printed = subprocess.check_output([shell, "-c", script, path])
        assert printed.decode().split("\0")[:-1] == values


def test_any_key_becomes_a_name():
    keys = dict.fromkeys(("ca.crt", "jdbcUrl", "$(id) x"), "")
    assert list(to_env_variables(keys, "my-db")) == ["MY_DB_ID_X", "MY_DB_CA_CRT", "MY_DB_JDBC_URL"]
    assert list(to_env_variables({"host": ""}, "1st")) == ["_1ST_HOST"]


def test_what_a_file_cannot_carry_is_refused():
    with pytest.raises(CliError, match="“a-b” and “a_b” would both be A_B"):
        to_env_variables({"a-b": "1", "a_b": "2"}, "")
    with pytest.raises(CliError, match=r"KEY holds U\+000D"):
        render_env_file({"KEY": "one\r\ntwo"})
