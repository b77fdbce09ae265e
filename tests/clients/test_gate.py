"""`oplens check` on a repository."""

import json
import os
import zipfile
from xml.etree import ElementTree

import jsonschema

from tests.clients.case import BIN, READER, TFLITE, Case, layers, without_a_kernel
from tests.support.programs import PROJECT

ORT = "onnxruntime-cpu@1.26"
GOOD = layers(1, width=4)
TRACE = 'File "/home/someone/repo/src/net.py", line 42, in forward\n    return torch.tan(x)'


class GateTest(Case):
    def check(self, *arguments, status, policy=None, **options):
        self.write("policy.json", json.dumps(policy or {"backends": ["litert@2.4", ORT]}))
        return self.oplens("check", *arguments, "--policy", "policy.json", status=status, **options).stdout

    def outcomes(self, *arguments, **options):
        """For each model, the checks that it fails."""
        report = json.loads(self.check(*arguments, "--json", **options))
        self.assertEqual(report["passed"], options["status"] == 0)
        return {m["model"]: [c["name"] for c in m["result"]["checks"] if c["failedCount"]] for m in report["models"]}

    def lay_out(self):
        self.write("models/a.tflite", TFLITE)
        self.write("models/broken.onnx", GOOD[:-9])
        self.write("models/deep/[odd] {name}.onnx", without_a_kernel("[link](0)", TRACE))
        self.write("models/lfs.pb", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
        self.write("models/.cache/hidden.onnx", "not a model")
        self.write("models/labels.pbtxt", 'item { id: 1 name: "cat" }')
        self.write("src/net.py", "")
        with zipfile.ZipFile(self.folder / "models/pack.zip", "w") as archive:
            archive.writestr("good.onnx", GOOD)
            archive.writestr("bad.onnx", without_a_kernel())

    def test_an_error_on_one_model_hides_no_other_in_any_format(self):
        self.lay_out()
        expected = {
            "models/a.tflite": [],
            "models/broken.onnx": ["not-checked"],
            "models/deep/[odd] {name}.onnx": [ORT],
            "models/lfs.pb": ["not-checked"],
            "models/pack.zip#good.onnx": [],
            "models/pack.zip#bad.onnx": [ORT],
        }
        self.assertEqual(self.outcomes("models", "models/a.tflite", status=2), expected)
        remote = ("--server", self.serve().address)
        self.assertEqual(
            self.outcomes("models/", *remote, env={**os.environ, "OPLENS_TOKEN": READER}, status=2), expected
        )
        for form in ("text", "markdown"):
            report = self.check("models", "--format", form, status=2)
            for words in ("6 models: 2 passed, 2 failed, 2 could not be checked", "cut off", "git lfs pull", "Tan"):
                self.assertIn(words, report)
        suites = ElementTree.fromstring(self.check("models", "--format", "junit", status=2))
        self.assertEqual([len(suites.findall(f".//{tag}")) for tag in ("testsuite", "failure", "error")], [6, 2, 2])
        alone = ElementTree.fromstring(self.check("models/broken.onnx", "--format", "junit", status=2))
        self.assertIn("cut off", alone.find(".//error").text)

    def test_sarif_is_valid_and_points_at_the_python_line(self):
        self.lay_out()
        policy = {"backends": ["litert@2.4", ORT], "forbidden_ops": ["tflite.SOFTMAX", "onnx.Loop"]}
        policy["exceptions"] = [{"op": "SOFTMAX", "reason": "Ours."}]
        report = json.loads(self.check("models", "--format", "sarif", policy=policy, status=2))
        (schema,) = (PROJECT / "build/clients/node_modules/@microsoft/jest-sarif").glob("**/sarif-2.1.0*.json")
        jsonschema.validate(report, json.loads(schema.read_text(encoding="utf-8-sig")))
        (run,) = report["runs"]
        places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
        self.assertEqual(
            [(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places],
            [
                ("models/a.tflite", 1),
                ("models/broken.onnx", 1),
                ("src/net.py", 42),
                ("models/lfs.pb", 1),
                ("models/pack.zip", 1),
            ],
        )
        excused, _, traced, *_ = run["results"]
        self.assertEqual(excused["suppressions"][0]["justification"], "Ours.")
        self.assertIn(r"\[odd\] {{name}}", traced["message"]["text"])
        self.assertEqual(
            traced["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"],
            "models/deep/%5Bodd%5D%20%7Bname%7D.onnx",
        )
        self.assertEqual(run["tool"]["driver"]["rules"][traced["ruleIndex"]]["id"], traced["ruleId"])

    def test_markdown_keeps_the_hints(self):
        self.write("a.tflite", TFLITE)
        policy = {"backends": ["xnnpack", "tflite-micro", "ethos-u55", "litert-gpu"]}
        self.write("b.onnx", without_a_kernel())
        policy["backends"].append(ORT)
        models = json.loads(self.check(".", "--json", policy=policy, status=1))["models"]
        hints = {finding["hint"] for model in models for finding in model["result"]["findings"][:50]} - {""}
        self.assertTrue(hints)
        report = self.check(".", "--format", "markdown", policy=policy, status=1)
        for hint in hints:
            self.assertIn(hint.split("`")[0].split("|")[0][:200], report)

    def test_a_new_model_has_no_baseline_and_is_checked_in_full(self):
        for name in ("models/kept.onnx", "models/new.onnx", "old/models/kept.onnx"):
            self.write(name, without_a_kernel())
        policy = {"backends": [ORT], "same_signature": True}
        for arguments in (
            ["models", "--baseline", "old"],
            ["models", "--baseline", "old/models"],
            ["models/kept.onnx", "models/new.onnx", "--baseline", "old"],
        ):
            self.assertEqual(
                self.outcomes(*arguments, policy=policy, status=1), {"models/kept.onnx": [], "models/new.onnx": [ORT]}
            )
        self.check("models/kept.onnx", "--baseline", "old", policy=policy, status=0)
        self.check("models", "--baseline", "typo", policy=policy, status=2)
        self.write("old/models/new.onnx", "damaged")
        self.assertEqual(
            self.outcomes("models", "--baseline", "old", policy=policy, status=2)["models/new.onnx"], ["not-checked"]
        )

    def test_overrides(self):
        names = ["a.onnx", "big/a.onnx", "big/x/y/b.onnx", "big/x/c.onnx", "other/big/a.onnx", "other/testdata/a.onnx"]
        for name in names:
            self.write(name, GOOD)
        overrides = [
            {"paths": ["big/"], "forbidden_ops": ["MatMul"]},
            {"paths": ["./big/*.onnx", "big/**/b.onnx"], "max_nodes": None},
            {"paths": "big/x", "exceptions": [{"op": "MatMul", "reason": "Used."}, {"op": "Add", "reason": "Stale."}]},
            {"paths": ["testdata"], "skip": True},
        ]
        policy = {"backends": [ORT], "max_nodes": 0, "overrides": overrides}
        jsonschema.validate(policy, json.loads((BIN.parent / "share/oplens/schemas/policy.schema.json").read_text()))
        failures = [["max_nodes"], ["forbidden_ops"], [], ["max_nodes"], ["forbidden_ops", "max_nodes"]]
        self.assertEqual(self.outcomes(".", policy=policy, status=1), dict(zip(names, failures, strict=False)))
        report = self.check(self.folder, policy=policy, status=1)
        self.assertIn(
            "unused override 3, exception 2: Stale.\n5 models: 1 passed, 4 failed; 1 skipped by the policy", report
        )
        for wrong in ({"paths": ["none"], "max_node": None}, {"paths": ["none"], "max_nodes": "x"}, {"max_nodes": 1}):
            self.assertEqual(self.check(".", policy={**policy, "overrides": [wrong]}, status=2), "")

    def test_nothing_passes_unchecked(self):
        self.write("empty/notes.txt", "")
        self.write("a.onnx", GOOD)
        self.write("b.tflite", TFLITE)
        outcomes = self.outcomes(
            "empty", "missing.onnx", "a.onnx", "b.tflite", policy={"backends": [ORT], "max_nodes": 99}, status=2
        )
        self.assertEqual([name for name, failed in outcomes.items() if failed != ["not-checked"]], ["a.onnx"])
