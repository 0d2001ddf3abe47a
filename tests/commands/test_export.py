from tests.planning.tasks import path_of


def test_the_files_can_be_planned_and_exported_over(text, data, tmp_path):
    folder = tmp_path / "new" / "folder"
    for name, cost in ("jugs", 6), ("blocks", 4):
        code, found = data("export", path_of(name), "--to", str(folder))
        assert (code, found["status"], found["cost_scale"]) == (0, "exported", 1)
        assert data("plan", *found["files"], "--optimal")[1]["cost"] == cost
    assert text("export", path_of("blocks"))[1] == "\n".join(path.read_text() for path in sorted(folder.iterdir()))


def test_a_users_file_is_never_replaced(text, tmp_path):
    (tmp_path / "problem.pddl").write_text("mine")
    code, _, messages = text("export", path_of("blocks"), "--to", str(tmp_path))
    assert code == 2 and "problem.pddl exists" in messages
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_input_is_never_replaced(data, tmp_path):
    files = data("export", path_of("blocks"), "--to", str(tmp_path))[1]["files"]
    assert data("export", *files, "--to", str(tmp_path))[0] == 2


def test_a_refusal_writes_nothing(data, tmp_path):
    code, found = data("export", path_of("doubling"), "--no-numeric", "--to", str(tmp_path / "out"))
    assert code == 2 and found["errors"][0]["line"] and not list(tmp_path.iterdir())


def test_a_file_is_no_folder(text, tmp_path):
    (tmp_path / "file").touch()
    assert "cannot make the folder" in text("export", path_of("blocks"), "--to", str(tmp_path / "file"))[2]
