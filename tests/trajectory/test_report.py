"""The page of `tessera report`: its numbers, its escaping, and its figures as a browser draws them."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np
from numpy.testing import assert_allclose
from program import ProgramTest, main

MARKUP = '<img src=x onerror="document.title=1">'
X, Y, Z = np.mgrid[-3:3:21j, -3:3:21j, -3:3:21j]
ORBITAL = X * Y * np.exp(-(X**2 + Y**2 + Z**2) / 1.5)
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


def add_series(file, path, values, unit="", **attributes):
    group = file.create_group(path)
    group["value"], group["time"] = values, 0.5 * np.arange(len(values))
    group["value"].attrs["unit"] = unit
    group.attrs.update(attributes)
    return group


def write_run(path):
    """The kept file, with series like those of a real run and names that look like markup."""
    shutil.copy(Path(__file__).parent / "files/version_1.h5md", path)
    time, r = 0.5 * np.arange(5000), np.linspace(0.1, 8, 80)
    with h5py.File(path, "r+") as file:
        file["parameters"].attrs["deck"] = f"# </pre></script>{MARKUP}\nrun 100\n"
        file["parameters/atoms"].attrs["system_mass"] = 6022.1408
        columns = [-7000 + 0.002 * time, 300 + np.sin(time), 1e4 + 0 * time, 50 + np.cos(time / 40), 0 * time]
        columns.append(columns[0] + np.sin(time / 300))
        add_series(file, "thermo/energies", np.transpose(columns), columns="TOTAL3 TEMP VOLUME BOND MISC TOTAL")
        add_series(file, "thermo/speed", [np.nan, 100, 300], "ns/day")
        add_series(file, f"analysis/{MARKUP}", [1, np.nan, 3], unit='</script>\\"' + MARKUP, kind=MARKUP)
        add_series(file, "analysis/pairs", [0 * r, 1 + np.sin(2 * r) / r], kind="rdf")["r"] = r
        add_series(file, "analysis/homo", [-9.0, -9.1], "eV", kind="orbital")["spacing"] = [0.3]
        add_series(file, "analysis/homo_number", [20, 20])
        add_series(file, "analysis/homo_energies", [np.arange(40.0), np.arange(40.0) + 0.3], "eV")
        add_series(file, "analysis/homo_grid", [ORBITAL])
        add_series(file, "analysis/field", [np.cos(Y) + Z], "kcal/mol/e", kind="potential")


class Report(ProgramTest):
    def setUp(self):
        super().setUp()
        write_run("run.h5md")
        self.tessera("report", "run.h5md")
        self.body = Path("run.html").read_text().split("<body>")[-1]
        found = re.findall(r'(?s)<h3>(.*?)</h3>\n<p>(.*?)</p>.*?"application/json">(.*?)</script>', self.body)
        self.captions = {title: caption for title, caption, _ in found}
        self.traces = {title: json.loads(figure)["data"] for title, _, figure in found}

    def test_numbers(self):
        self.assertIn("Second half: 2 kcal/mol/ns", self.captions["Energy drift"])
        self.assertIn("on average 150 ns/day", self.captions["Speed"])
        self.assertEqual(self.traces["Speed"][0]["y"], [None, 100, 300])
        assert_allclose(self.traces["Density"][0]["y"], 1, rtol=1e-7)
        self.assertEqual(self.traces["Temperature"][0]["x"][-1], 2499.5)
        self.assertEqual([trace["name"] for trace in self.traces["Bonded and applied terms"]], ["BOND"])
        self.assertEqual(self.traces["homo_energies"][4]["name"], "20")
        self.assertEqual(self.traces["homo_grid"][0]["type"], "isosurface")
        drawn = self.traces["homo_grid"][0]
        self.assertLess(len(drawn["value"]), 21**3)
        self.assertEqual(
            np.sum(np.abs(drawn["value"]) >= drawn["isomax"]), np.sum(np.abs(ORBITAL) >= 0.2 * ORBITAL.max())
        )
        assert_allclose(self.traces["pairs"][0]["x"], np.linspace(0.1, 8, 80))
        matrix = np.array(self.traces["triangle"][0]["z"])
        assert_allclose(matrix[2], [3, 3.001, 3.002])
        assert_allclose(matrix, matrix.T)

    def test_names_stay_text(self):
        self.assertNotIn("<img", self.body)
        self.assertEqual(self.body.count("</script>"), len(self.traces) + 1)

    def test_other_files_are_not_replaced(self):
        self.assert_refused("does not end in .html", "report", "run.h5md", "-o", "run.h5md")

    @unittest.skipUnless(BROWSER, "needs Chromium")
    def test_a_browser_draws_every_figure(self):
        options = ["--headless", "--no-sandbox", "--user-data-dir=profile", "--disable-background-networking"]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND", "--enable-unsafe-swiftshader", "--dump-dom"]
        done = subprocess.run([BROWSER, *options, Path("run.html").resolve().as_uri()], capture_output=True, text=True)
        self.assertIn("<title>run.h5md</title>", done.stdout)
        drawn = done.stdout.split("<body>")[-1]
        self.assertEqual(drawn.count('class="plot js-plotly-plot"'), len(self.traces))
        self.assertIn('&lt;/script&gt;\\"&lt;img src=x', drawn)
        self.assertIn(">Time (ps)</text>", drawn)


if __name__ == "__main__":
    main()
