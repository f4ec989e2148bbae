import json
import os
import shutil
import signal
import socket
import unittest

from mock_hub import MODEL, MockHub, etag_of
from support import CAT, VIT, CommandTest, room_for

CONFIG, PREPROCESSOR, WEIGHTS = "config.json", "preprocessor_config.json", "model.safetensors"
INDEX = "model.safetensors.index.json"
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]


class HubTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.wanted = {name: (VIT / name).read_bytes() for name in (CONFIG, PREPROCESSOR, WEIGHTS)}
        self.hub = MockHub({**self.wanted, "pytorch_model.bin": b"unwanted"})
        self.addCleanup(self.hub.close)
        del self.env["HF_HUB_OFFLINE"]
        self.env |= {"HF_ENDPOINT": self.hub.endpoint, "HF_HOME": str(self.folder / "hf")}
        self.repo = self.folder / "hf/hub/models--owner--model"
        self.snapshot = self.repo / "snapshots" / self.hub.main

    def use_shards(self, names=SHARDS):
        del self.hub.files[WEIGHTS], self.wanted[WEIGHTS]
        weight_map = {f"tensor{i}": names[i % len(names)] for i in range(4)}
        self.wanted[INDEX] = json.dumps({"weight_map": weight_map}).encode()
        self.wanted |= {name: name.encode() * 100 for name in SHARDS}
        self.hub.files |= self.wanted

    def assert_fetches(self, *flags):
        out, _ = self.saccade("fetch", MODEL, *flags)
        self.assertEqual(out, f"{self.snapshot}\n")
        self.assertEqual({p.name: p.read_bytes() for p in self.snapshot.iterdir()}, self.wanted)
        self.assertEqual(list(self.repo.rglob("*.incomplete")), [])

    def assert_cached(self):
        self.hub.requests.clear()
        self.assert_fetches()
        self.assertEqual(self.hub.requests, [])

    def assert_incomplete(self):
        self.env["HF_HUB_OFFLINE"] = "1"
        self.assertIn("HF_HUB_OFFLINE", self.error("fetch", MODEL))
        del self.env["HF_HUB_OFFLINE"]


class Cache(HubTest):
    def test_layout_is_hugging_faces(self):
        self.assert_fetches()
        self.assertEqual((self.repo / "refs/main").read_text(), self.hub.main)
        for name, data in self.wanted.items():
            link = (self.snapshot / name).readlink()
            self.assertEqual(str(link), f"../../blobs/{etag_of(name, data)}")
        self.assertEqual(self.hub.downloads(), [CONFIG, PREPROCESSOR, WEIGHTS])
        self.assert_cached()
        self.assertEqual(
            self.lines("fetch", MODEL), [{"model": MODEL, "folder": str(self.snapshot)}]
        )

    def test_mirror_without_redirects(self):
        self.hub.redirects = False
        self.env["HF_ENDPOINT"] += "/"
        self.assert_fetches()

    def test_renamed_model(self):
        self.saccade("fetch", "owner/renamed")
        self.assertEqual(self.hub.downloads(), [CONFIG, PREPROCESSOR, WEIGHTS])

    def test_order_of_cache_variables(self):
        places = {
            "HF_HUB_CACHE": "",
            "HF_HOME": "hub",
            "XDG_CACHE_HOME": "huggingface/hub",
            "HOME": ".cache/huggingface/hub",
        }
        self.env |= {name: str(self.folder / name) for name in places}
        for name, below in places.items():
            out, _ = self.saccade("fetch", MODEL)
            self.assertTrue(out.startswith(str(self.folder / name / below / self.repo.name)), out)
            self.env[name] = ""
        self.assertIn("HF_HOME", self.error("fetch", MODEL))

    def test_cache_that_another_tool_filled(self):
        shutil.copytree(VIT, self.snapshot)
        (self.repo / "refs").mkdir()
        (self.repo / "refs/main").write_text(self.hub.main)
        self.assertEqual(self.facts(MODEL)["folder"], str(self.snapshot))
        self.assertEqual(self.hub.requests, [])

    def test_snapshot_with_a_missing_file_or_blob_is_completed(self):
        self.assert_fetches()
        for name in self.wanted:
            for remove_blob in (False, True):
                link = self.snapshot / name
                (link.resolve() if remove_blob else link).unlink()
                self.assert_incomplete()
                self.hub.requests.clear()
                self.assert_fetches()
                self.assertEqual(self.hub.downloads(), [name] if remove_blob else [])

    def test_timm_has_no_preprocessor(self):
        del self.hub.files[PREPROCESSOR], self.wanted[PREPROCESSOR]
        self.hub.files[CONFIG] = self.wanted[CONFIG] = b'{"architecture": "vit_tiny_patch16_224"}'
        self.assert_fetches()
        self.assert_cached()

    def test_a_tdfn_has_no_preprocessor(self):
        self.hub.lost = {PREPROCESSOR}
        del self.wanted[PREPROCESSOR]
        self.hub.files[CONFIG] = self.wanted[CONFIG] = b'{"model_type": "tdfn"}'
        self.assert_fetches()
        self.assert_cached()

    def test_absent_file_is_remembered(self):
        del self.hub.files[PREPROCESSOR], self.wanted[PREPROCESSOR]
        self.assert_fetches()
        self.assertTrue((self.repo / ".no_exist" / self.hub.main / PREPROCESSOR).exists())
        self.assert_cached()

    def test_shards(self):
        self.use_shards()
        self.hub.faults[SHARDS[1]] = 500
        self.assertIn(SHARDS[1], self.error("fetch", MODEL))
        self.assert_incomplete()
        self.hub.faults.clear()
        self.assert_fetches()
        self.assertEqual(self.hub.downloads().count(SHARDS[0]), 1)
        self.assert_cached()
        (self.snapshot / SHARDS[1]).unlink()
        self.assert_incomplete()

    def test_all_files_come_from_one_commit(self):
        self.hub.next_main = "b" * 40
        self.hub.commits["b" * 40] = {name: b"newer" for name in self.wanted}
        self.assert_fetches()

    def test_model_flag_fetches(self):
        fetched = self.lines("classify", CAT, "--model", MODEL)[0]
        self.assertEqual(fetched["top"], self.lines("classify", CAT, "--model", VIT)[0]["top"])

    def test_folder_wins_over_hub_id(self):
        shutil.copytree(VIT, self.folder / MODEL)
        self.assertEqual(self.facts(MODEL)["folder"], MODEL)
        self.assertEqual(self.hub.requests, [])

    def test_progress_only_on_a_terminal(self):
        self.assertRegex(self.on_terminal("fetch", MODEL), r"\rdownloading \[")
        shutil.rmtree(self.repo)
        self.assertNotIn("\033", self.saccade("fetch", MODEL)[1])


class BrokenDownloads(HubTest):
    def test_never_look_complete(self):
        causes = {
            "cut": "",
            "cut quietly": "cut off",
            "corrupt": "damaged",
            "long": "longer",
            404: "404",
            503: "503",
        }
        for name in self.wanted:
            for fault, cause in causes.items():
                with self.subTest(name=name, fault=fault):
                    shutil.rmtree(self.repo, ignore_errors=True)
                    self.hub.faults = {name: fault}
                    self.assertRegex(self.error("fetch", MODEL), f"{MODEL}.*{name}: .*{cause}")
                    self.assertEqual(
                        list(self.repo.rglob(etag_of(name, self.wanted[name]) + "*")), []
                    )
                    self.assertFalse((self.snapshot / WEIGHTS).exists())
                    self.assertFalse((self.repo / "refs/main").exists())
                    self.assert_incomplete()
        self.hub.faults.clear()
        self.assert_fetches()

    def stalled_fetch(self):
        self.hub.faults[WEIGHTS] = "stall"
        process = self.start("fetch", MODEL)
        self.assertTrue(self.hub.stalled.wait(60))
        self.hub.faults.clear()
        return process

    def test_killed(self):
        process = self.stalled_fetch()
        process.kill()
        process.wait()
        self.assertEqual(len(list(self.repo.rglob("*.incomplete"))), 1)
        self.assert_incomplete()
        self.assert_fetches()

    def test_terminated_leaves_no_partial_file(self):
        process = self.stalled_fetch()
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(list(self.repo.rglob("*.incomplete")), [])

    def test_stalled_times_out(self):
        self.env["HF_HUB_DOWNLOAD_TIMEOUT"] = "1"
        process = self.stalled_fetch()
        self.assertEqual(process.wait(60), 1)
        self.assertRegex(process.stderr.read(), f"{WEIGHTS}: .*slow")
        self.assert_incomplete()

    def test_silent_hub_times_out(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            self.env["HF_ENDPOINT"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
            self.env["HF_HUB_DOWNLOAD_TIMEOUT"] = "1"
            self.assertRegex(self.error("fetch", MODEL), f"{CONFIG}: .*slow")

    def test_two_at_once_download_once(self):
        first = self.stalled_fetch()
        second = self.start("fetch", MODEL)
        self.assertIn("Waiting", second.stderr.readline())
        self.hub.resume.set()
        for process in (first, second):
            self.assertEqual(process.communicate(timeout=60)[0], f"{self.snapshot}\n")
            self.assertEqual(process.returncode, 0)
        self.assertEqual(self.hub.downloads().count(WEIGHTS), 1)
        self.assert_cached()

    def test_full_disk(self):
        for room in (100, len(self.wanted[WEIGHTS]) // 2, len(self.wanted[WEIGHTS]) - 1):
            self.assertIn("File too large", self.error("fetch", MODEL, preexec_fn=room_for(room)))
            self.assertEqual(list(self.repo.rglob("*.incomplete")), [])
            self.assert_incomplete()
        self.assert_fetches()

    def test_closed_streams_do_not_reach_a_file(self):
        self.hub.files[WEIGHTS] = self.wanted[WEIGHTS] = bytes(10**6)  # enough to be announced
        self.saccade("fetch", MODEL, status=1, preexec_fn=lambda: os.closerange(0, 3))
        locks = [path.read_text() for path in self.folder.rglob("*.lock")]
        self.assertEqual(locks, ["", "", ""])
        self.assert_cached()

    def test_a_proxys_404_is_not_remembered(self):
        for name in (PREPROCESSOR, WEIGHTS):
            self.hub.lost = {name}
            self.assertIn(name, self.error("fetch", MODEL))
            self.assertEqual(list(self.repo.glob(f".no_exist/*/{name}")), [])
            self.assert_incomplete()
        self.hub.lost = set()
        self.assert_fetches()

    def test_one_etag_for_two_files(self):
        self.use_shards()
        self.hub.etags = dict.fromkeys(SHARDS, "6593f1c0-c80")  # a time and a size
        self.assert_fetches()

    def test_no_safetensors(self):
        del self.hub.files[WEIGHTS]
        self.assertIn("no model.safetensors", self.error("fetch", MODEL))
        self.assert_incomplete()

    def test_file_from_another_commit(self):
        self.hub.claimed_commits[WEIGHTS] = "b" * 40
        self.assertIn("commit", self.error("fetch", MODEL))

    def test_mistyped_folder(self):
        message = self.error("classify", CAT, "--model", "modles/vit")
        self.assertRegex(message, "modles/vit is not a folder.*the hub answered HTTP 401")
        self.assertEqual(self.names(), [])
        self.hub.requests.clear()
        self.assertIn("not a folder", self.error("info", "--model", "./modles/vit"))
        self.assertIn("is a file", self.error("info", "--model", VIT / WEIGHTS))
        self.assertEqual(self.hub.requests, [])


class Updates(HubTest):
    def test_the_old_model_stays_until_the_new_one_is_whole(self):
        self.assert_fetches()
        newer = {name: data + b" " for name, data in self.wanted.items()}
        self.hub.main = "b" * 40
        self.hub.commits[self.hub.main] = newer
        self.assert_cached()
        for name, fault in ((CONFIG, 503), (PREPROCESSOR, "corrupt"), (WEIGHTS, "cut")):
            self.hub.faults = {name: fault}
            self.assertIn(name, self.error("fetch", MODEL, "--update"))
            self.assert_cached()
        self.hub.faults = {WEIGHTS: "stall"}
        process = self.start("fetch", MODEL, "--update")
        self.assertTrue(self.hub.stalled.wait(60))
        process.kill()
        process.wait()
        self.assertEqual(self.facts(MODEL)["folder"], str(self.snapshot))
        self.hub.faults.clear()
        self.snapshot, self.wanted = self.snapshot.with_name(self.hub.main), newer
        self.assert_fetches("--update")
        self.assert_cached()
        self.env["HF_HUB_OFFLINE"] = "1"
        self.assertIn("HF_HUB_OFFLINE", self.error("fetch", MODEL, "--update"))

    def test_only_damaged_files_are_downloaded_again(self):
        self.use_shards()
        self.assert_fetches()
        for name, data in self.wanted.items():
            for damaged in (data[:-1], data[::-1]):
                (self.snapshot / name).write_bytes(damaged)
                self.hub.requests.clear()
                self.assert_fetches("--update")
                self.assertEqual(self.hub.downloads(), [name])
        asked = [path for _, method, path, _ in self.hub.requests if method == "HEAD"]
        self.assertEqual(len(asked), len(set(asked)))

    def test_an_empty_file_is_not_taken_for_whole(self):
        self.assert_fetches()
        for name in self.wanted:
            (self.snapshot / name).unlink()
            (self.snapshot / name).touch()  # as a copy of the cache to a full disk leaves it
            self.assert_incomplete()
            self.assert_fetches()


class Guards(HubTest):
    def test_token_stays_with_the_hub(self):
        self.hub.token = "test-token"
        self.assertIn("HF_TOKEN", self.error("fetch", MODEL))
        self.hub.requests.clear()
        self.env["HF_TOKEN"] = "test-token\n"
        self.assert_fetches()
        seen = {(is_cdn, token) for is_cdn, _, _, token in self.hub.requests}
        self.assertEqual(seen, {(False, "Bearer test-token"), (True, None)})

    def test_token_follows_no_redirect_to_another_host_or_port(self):
        self.hub.token = self.env["HF_TOKEN"] = "test-token"
        for address in (("127.0.0.1", 0), ("127.0.0.2", self.hub.front.server_port)):
            other = MockHub(self.hub.files, address)
            self.addCleanup(other.close)
            for method in ("HEAD", "GET"):
                shutil.rmtree(self.repo, ignore_errors=True)
                self.hub.detours = {(method, name): other.endpoint for name in self.wanted}
                other.token = self.hub.token  # so that it asks for one
                message = self.error("fetch", MODEL)
                self.assertIn("401", message)
                other.token = None
                self.assertNotIn("test-token", message + "".join(self.saccade("fetch", MODEL)))
            self.assertEqual({token for *_, token in other.requests}, {None})
        for path in self.folder.rglob("*"):
            self.assertFalse(path.is_file() and b"test-token" in path.read_bytes())

    def test_redirect_to_a_file_is_refused(self):
        planted = self.folder / MODEL / "resolve" / self.hub.main
        shutil.copytree(VIT, planted)
        self.hub.detours = {("GET", CONFIG): f"file://{self.folder}"}
        self.assertRegex(self.error("fetch", MODEL), f"{CONFIG}: .*file")
        self.assertFalse(self.snapshot.exists())

    def test_token_of_two_lines_is_refused_and_not_shown(self):
        self.env["HF_TOKEN"] = "first\nsecond"
        self.assertNotIn("first", self.error("fetch", MODEL))
        self.assertEqual(self.hub.requests, [])

    def test_bad_ids(self):
        for name in ("../x", "a/..", "/a", "a/", "a/b/c", "a--b", "a/b?c", "a b", "", "a" * 97):
            self.assertIn("not a hub id", self.error("fetch", name, status=2))
        self.assertEqual(self.hub.requests, [])

    def test_bad_commit(self):
        for commit in ("../../../../out", "../" + "a" * 37, "a" * 41, None):
            self.hub.claimed_commits[CONFIG] = commit
            self.assertIn("commit", self.error("fetch", MODEL))
        self.assertEqual(self.names(), [])

    def test_bad_commit_in_the_cache(self):
        self.assert_fetches()
        shutil.copytree(VIT, self.folder / "out")
        (self.repo / "refs/main").write_text("../../../../out")
        self.assert_fetches()

    def test_bad_etag(self):
        for etag in ("../../../../out", "..", "", "a" * 300):
            self.hub.etags[CONFIG] = etag
            self.assertIn("ETag", self.error("fetch", MODEL))
        self.assertEqual(self.names(), [])

    def test_bad_shard_name(self):
        self.use_shards([SHARDS[0], "../../../../../out.safetensors"])
        self.assertIn("not a shard's file name", self.error("fetch", MODEL))
        self.assertFalse(any("out" in path for _, _, path, _ in self.hub.requests))
        self.assertEqual(self.names(), ["hf"])

    def test_huge_index(self):
        self.use_shards()
        self.hub.files[INDEX] += b" " * (8 << 20)
        self.assertIn("limit of 8 MiB", self.error("fetch", MODEL))

    def test_endpoint_must_be_http(self):
        self.env["HF_ENDPOINT"] = f"file://{self.folder}"
        self.assertIn("HF_ENDPOINT", self.error("fetch", MODEL))


if __name__ == "__main__":
    unittest.main()
