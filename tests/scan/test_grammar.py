import gzip
import hashlib
import subprocess
import sys

import pytest

from systematicity import scan

# Of the files of github.com/brendenlake/SCAN, by: LC_ALL=C sort FILE | sha256sum
EVERY_COMMAND = "6be4b39bc8bf3a20be810b6991250d0493e608560609db6765dd679e1ed1c98e"
PUBLISHED = {
    "add_jump": (
        "0683daacfdce23cf8ed6f5077feda21785e93ac82e0d11363a9280b7b0c6561e",
        "522454c6280eab957dfc4ea9579ef1d780a716ac34df09619970e1d98822d7e2",
    ),
    "add_turn_left": (
        "e0c26b51b6bba2658e02d69ad53fc15399842d57356d3551a3ed192bca0f9ad4",
        "14dd6316d16204d2871678ee4bd35aba253416a9b4df36bb6dfdda153d46e549",
    ),
    "length": (
        "7ffb97f45029871c94bede7e723f7a4aa179eb99fe2b977a18283310422c719d",
        "3297fd0b676c391f7bc3a7385aa66a7fdf64f6f8e81ad584810c1d4ebd0eaa2c",
    ),
    "around_right": (
        "f2b91818e1216d5c95bf050c8d328ade7f773664fdc87e67d07f945e2134ebdc",
        "8e1297eb61d98ff61ef480e9d4641d1d8596fe21c20131a57411a3fbdfd653a9",
    ),
}


def checksum(pairs):
    lines = sorted(f"IN: {command} OUT: {actions}\n" for command, actions in pairs)
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def test_the_grammar_gives_the_published_commands():
    assert checksum(scan.commands()) == EVERY_COMMAND


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_fixed_split_equals_its_published_files(name):
    data = scan.split(name)
    assert (checksum(data.train), checksum(data.test)) == PUBLISHED[name]


def test_the_random_split_holds_out_the_same_fifth_each_time():
    data = scan.split("random")
    assert checksum(data.train + data.test) == EVERY_COMMAND
    assert len(data.train) == 4 * len(data.test)
    assert data == scan.split("random")
    assert {command.split()[0] for command, _ in data.test} == set(scan.TOKENS[1:6])


def test_an_unknown_split_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'jump' is unknown: .*'add_jump'"):
        scan.split("jump")


@pytest.mark.parametrize(
    ("train", "message"),
    [
        ([], "train is empty"),
        (["run", "I_RUN"], "give pairs"),
        ([("dax", "I_RUN")], "'dax': use 1 to 9 of walk"),
        ([("run", "RUN")], "'RUN': use 1 to 48 of I_WALK"),
        ([("run " * 10, "I_RUN")], "use 1 to 9"),
        ([("run", "")], "use 1 to 48"),
        ([("run", ["I_RUN"])], "must be of type str"),
    ],
)
def test_a_bad_split_is_refused(train, message):
    with pytest.raises((TypeError, ValueError), match=message):
        scan.Split(train, [("run", "I_RUN")])


def test_test_commands_that_are_trained_on_get_a_warning():
    data = scan.split("add_jump")
    augmented = (*data.train, ("jump  twice", "I_JUMP I_JUMP"))
    with pytest.warns(UserWarning, match="1 of the 7,706 test commands, such as 'jump twice'"):
        scan.Split(augmented, data.test)


@pytest.mark.parametrize(("name", "pack"), [("tasks.txt", bytes), ("tasks.gz", gzip.compress)])
def test_a_file_is_read_in_order_with_its_repeats(tmp_path, name, pack):
    pairs = (*scan.commands()[::500], scan.commands()[0])
    text = "".join(f"IN: {command} OUT: {actions}\r\n" for command, actions in pairs) + "\n"
    (tmp_path / name).write_bytes(pack(text.encode()))
    assert scan.read(tmp_path / name) == pairs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("IN: run OUT: I_RUN\nrun I_RUN", "line 2 of .* is not 'IN"),
        ("IN: dax OUT: I_RUN", "line 1 of .* holds 'dax'"),
    ],
)
def test_a_bad_file_is_refused_by_line(tmp_path, text, message):
    (tmp_path / "tasks.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        scan.read(tmp_path / "tasks.txt")


def test_only_training_needs_torch():
    script = (
        "import sys; sys.modules['torch'] = None; from systematicity import scan; "
        "print(len(scan.split('length').test), scan.stored_runs().command); scan.experiment"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.startswith("3920 python")
    assert "scan.experiment needs torch" in result.stderr


def test_a_plain_file_that_is_named_as_zipped_is_refused_by_its_name(tmp_path):
    (tmp_path / "tasks.txt.gz").write_text("IN: jump OUT: I_JUMP")
    with pytest.raises(ValueError, match=r"tasks\.txt\.gz.*Not a gzipped file"):
        scan.read(tmp_path / "tasks.txt.gz")
