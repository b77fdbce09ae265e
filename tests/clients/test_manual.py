"""The manual's Python, TypeScript and curl examples."""

import hashlib
import os
import re
import shutil
import sys

from tests.clients.case import TFLITE, WRITER, Case
from tests.support.programs import PROJECT

DIGEST = "sha256:" + hashlib.sha256(TFLITE).hexdigest()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / page).read_text(), re.DOTALL | re.MULTILINE)


class ManualTest(Case):
    def setUp(self):
        super().setUp()
        server = self.serve()
        self.write("net.tflite", TFLITE)
        (self.folder / "proto").symlink_to(PROJECT / "proto")
        self.environment = {**os.environ, "OPLENS_SERVER": server.address, "OPLENS_TOKEN": WRITER}
        self.environment |= {"OPLENS_HTTP": f"http://{server.http}", "no_proxy": "127.0.0.1"}

    def prints(self, *command):
        return self.run_in_folder(*command, env=self.environment).stdout

    def test_python(self):
        private, test, shared = blocks("docs/python.md", "python")
        self.assertRegex(self.prints(sys.executable, "-c", private), r"(?s)0:4 .* \[-1, .*FALLS_BACK.*NOT_IN_MODEL")
        self.prints(sys.executable, "-c", test + "test_export()")
        self.assertEqual(self.prints(sys.executable, "-c", shared), f"OUTCOME_FALLS_BACK\n{DIGEST} 43\n")

    def test_the_readme(self):
        shutil.copytree(PROJECT / "deploy/samples", self.folder, dirs_exist_ok=True)
        (line,) = re.findall(r"^python -c .*", (PROJECT / "README.md").read_text(), re.MULTILINE)
        self.assertEqual(self.prints("sh", "-c", line), "OUTCOME_FALLS_BACK\n")

    def test_the_tutorial(self):
        shutil.copytree(PROJECT / "deploy/samples", self.folder, dirs_exist_ok=True)
        printed = self.prints(sys.executable, "-c", blocks("docs/tutorial.md", "python")[1])
        self.assertEqual(printed, "OUTCOME_FALLS_BACK blocks.0.norm /project/nets.py 24\n")

    def test_generated_python_stubs(self):
        self.prints("sh", "-c", blocks("docs/clients.md", "sh")[-1])
        self.assertEqual(self.prints("/usr/bin/python3", "-c", blocks("docs/clients.md", "python")[0]), DIGEST + "\n")

    def test_curl(self):
        self.assertIn('"outcome":"OUTCOME_FALLS_BACK"', self.prints("sh", "-c", blocks("docs/http.md", "sh")[0]))

    def test_typescript(self):
        (self.folder / "node_modules").symlink_to(PROJECT / "build/clients/node_modules")
        self.write("package.json", '{"type": "module"}')
        self.write("upload.ts", blocks("docs/http.md", "ts")[0])
        self.prints("sh", "-c", blocks("docs/http.md", "sh")[1].split("\n", 1)[1])  # tests/clients/run has installed.
        self.prints("node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "upload.ts")
        self.assertEqual(self.prints("node", "upload.js"), f"{DIGEST} FALLS_BACK\n")
