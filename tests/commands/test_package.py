import shutil
import subprocess

import pytest


def test_completion_offers_commands_then_their_flags(assay):
    script = assay.write("assay.bash", assay("list completions bash").out)

    def offered(line):
        words = line.split(" ")
        call = f'source {script}; COMP_WORDS=("$@"); COMP_CWORD={len(words) - 1}; _assay; echo "${{COMPREPLY[@]}}"'
        return subprocess.check_output(["bash", "-c", call, "bash", *words], text=True).split()

    assert offered("assay s") == ["suite", "soak"]
    assert offered("assay bench tr") == ["train"]
    assert offered("assay soak --simulate h100x8 --jo") == ["--journal"]
    assert offered("assay report ") == []
    assert assay("list completions fish").code == 2


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="the packages are made with Debian's tools")
def test_both_packages_run_outside_the_checkout(assay):
    subprocess.run([assay.root / "scripts/package.sh", assay.program.parent, assay.folder / "out"], check=True)
    (tarball,), (deb,) = (list(assay.folder.glob("out/*" + ending)) for ending in (".tar.gz", ".deb"))
    assert tarball.stat().st_size < 40e6
    (assay.folder / "tar").mkdir()
    subprocess.run(["tar", "-xf", tarball, "-C", assay.folder / "tar", "--strip-components=1"], check=True)
    subprocess.run(["dpkg-deb", "-x", deb, assay.folder / "deb"], check=True)
    for prefix in (assay.folder / "tar", assay.folder / "deb/usr"):
        program = prefix / "bin/assay"
        subprocess.run(
            [program, "accept", "--simulate", "rtx4090x1", "--level", "quick"], cwd=assay.folder, env={}, check=True
        )
        libraries = subprocess.check_output(["ldd", program.resolve()], text=True)
        assert f"libsqlite3.so.0 => {prefix}" in libraries
        for pattern in (
            "man/man1/assay.1*",
            "bash-completion/completions/assay",
            "assay/profiles/generic.yaml",
            "doc/assay/deploy/monitoring/alerts.yml",
            "doc/assay/licenses/libssl*",
            "doc/assay/LICENSE",
        ):
            assert list(prefix.glob("share/" + pattern)), pattern
    assert "\\-\\-journal" in (assay.folder / "tar/share/man/man1/assay.1").read_text()
