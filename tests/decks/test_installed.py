"""However tessera is installed, it runs its example outside the checkout, and brings its manual and completion."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from program import SOURCE, ProgramTest, energies, main, options

CMAKE = Path(os.environ["CMAKE_COMMAND"])


def call(*words):
    done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


class InstallTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.build = options.program.parent

    def check_prefix(self, prefix):
        """For the rest of the test, the program is the installed one."""
        self.addCleanup(setattr, options, "program", options.program)
        options.program = prefix / "bin/tessera"
        shutil.copytree(prefix / "share/tessera/inputs/dhfr", self.folder / "dhfr")
        self.assertEqual(energies(self.tessera("run", "dhfr/quickstart.namd", "--max-steps", "0"))["TS"], [0])
        self.assertIn(r"\-\-max\-steps N", (prefix / "share/man/man1/tessera.1").read_text(encoding="utf-8"))
        script = """source "$0"; COMP_WORDS=(tessera run --max-); COMP_CWORD=2; _tessera tessera --max- run
            echo "${COMPREPLY[@]}" """
        offered = call("bash", "-c", script, prefix / "share/bash-completion/completions/tessera")
        self.assertEqual(offered, "--max-steps --max-time\n")

    def check_links(self, page):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            text = (page.parent / (target or page.name)).read_text(encoding="utf-8")
            headings = [re.sub(r"[^\w -]", "", title.lower()) for title in re.findall(r"(?m)^#+ (.*)", text)]
            self.assertIn(anchor, ["", *(title.replace(" ", "-") for title in headings)], f"{page.name}: {target}")


class Installed(InstallTest):
    def pack(self, generator):
        call(CMAKE.with_name("cpack"), "--config", self.build / "CPackConfig.cmake", "-G", generator, "-B", self.folder)
        return next(path for path in self.folder.glob("tessera*") if path.is_file())

    def test_cmake_install(self):
        call(CMAKE, "--install", self.build, "--prefix", self.folder / "prefix")
        self.check_prefix(self.folder / "prefix")
        pages = list((self.folder / "prefix/share/doc").rglob("*.md"))
        self.assertGreater(len(pages), 10)
        for page in pages:
            self.check_links(page)

    def test_tarball(self):
        tarball = self.pack("TGZ")
        call("tar", "-xf", tarball, "-C", self.folder)
        self.check_prefix(self.folder / tarball.name.removesuffix(".tar.gz"))

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs Debian's tools")
    def test_debian_package(self):
        package = self.pack("DEB")
        for library in ("libc6", "libopenblas", "libnetcdf"):
            self.assertIn(library, call("dpkg-deb", "--field", package, "Depends"))
        call("dpkg-deb", "--extract", package, self.folder / "root")
        self.check_prefix(self.folder / "root/usr")


class FromGitUrl(InstallTest):
    def test_the_last_commit(self):
        """Without CUDA and unoptimised, to keep the build short."""
        if "commit: unknown" in self.tessera("--version"):
            self.skipTest("needs a git checkout")
        clone, prefix = self.folder / "clone", self.folder / "prefix"
        call("git", "clone", "--depth=1", SOURCE.as_uri(), clone)
        commit = call("git", "-C", clone, "rev-parse", "--short", "HEAD")
        settings = ["-DTESSERA_TESTS=OFF", "-DTESSERA_CUDA=OFF", "-DCMAKE_BUILD_TYPE=None", "-DTESSERA_WERROR=ON"]
        call(CMAKE, "-S", clone, "-B", clone / "build", *settings)
        call(CMAKE, "--build", clone / "build", "--parallel", str(len(os.sched_getaffinity(0))))
        call(CMAKE, "--install", clone / "build", "--prefix", prefix)
        shutil.rmtree(clone)
        self.check_prefix(prefix)
        self.assertIn(f"commit: {commit}", self.tessera("--version"))


if __name__ == "__main__":
    main()
