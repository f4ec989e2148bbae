import os
import unittest

from support import CAT, CommandTest, png_size, read_npy, room_for, write_png

STAGES = ["luminance", "contrast", "laplace", "cosine", "sine", "eccentricity", "map"]


class Saliency(CommandTest):
    def values(self, image, *flags):
        self.saccade("saliency", image, "-o", "out.npy", *flags)
        return read_npy(self.folder / "out.npy")[1]

    def test_map_peaks_at_a_dot(self):
        rows = [bytes(3 * 45)] * 31
        rows[9] = bytes(3 * 30) + b"\xff" * 3 + bytes(3 * 14)
        write_png(self.folder / "dot.png", 45, 31, rows)
        [line] = self.lines("saliency", "dot.png", "-o", "map.NPY")
        self.assertEqual((line["output"], line["width"], line["height"]), ("map.NPY", 45, 31))
        shape, values = read_npy(self.folder / "map.NPY")
        self.assertEqual(shape, (31, 45))
        self.assertEqual(divmod(values.index(max(values)), 45), (9, 30))

    def test_stages_fit_together(self):
        photo = self.photo("a.png")
        stages = {stage: self.values(photo, "--stage", stage) for stage in STAGES}
        self.assertEqual(stages["map"], self.values(photo))
        self.assertEqual(len(set(stages.values())), len(STAGES))
        tolerance = 1e-4 * max(stages["map"])
        for _, _, laplace, cosine, sine, eccentricity, value in zip(*stages.values(), strict=True):
            self.assertAlmostEqual(eccentricity**2, cosine**2 + sine**2, delta=tolerance)
            self.assertAlmostEqual(value, abs(laplace**2 - eccentricity**2), delta=tolerance)

    def test_each_stage_has_its_own_picture(self):
        for stage in STAGES:
            self.saccade("saliency", CAT, "-o", f"{stage}.png", "--stage", stage)
            self.assertEqual(png_size(self.folder / f"{stage}.png"), (451, 300))
        self.assertEqual(len({path.read_bytes() for path in self.folder.iterdir()}), len(STAGES))

    def test_every_filter_flag_counts(self):
        photo = self.photo("a.png")
        flags = ["--sigma-center=2", "--sigma-surround=3", "--tau=1", "--bandwidth=.1", "--order=4"]
        maps = {self.values(photo, flag) for flag in flags} | {self.values(photo)}
        self.assertEqual(len(maps), len(flags) + 1)

    def test_bad_input_writes_nothing(self):
        (self.folder / "cut.jpg").write_bytes(CAT.read_bytes()[:9000])
        for name in ("cut.jpg", "missing.jpg"):
            self.assertIn(name, self.error("saliency", name, "-o", "map.png"))
        self.assertEqual(self.names(), ["cut.jpg"])

    def test_input_is_never_replaced(self):
        photo = self.photo("a.png")
        before = photo.read_bytes()
        (self.folder / "soft.png").symlink_to("a.png")
        os.link(photo, self.folder / "hard.png")
        for name in ("a.png", "./a.png", "soft.png", "hard.png"):
            self.assertIn("input", self.error("saliency", "a.png", "-o", name, status=2))
        self.assertEqual(photo.read_bytes(), before)

    def test_failed_write_keeps_the_old_file(self):
        for name in ("map.npy", "map.png"):
            (self.folder / name).write_text("old")
            message = self.error("saliency", CAT, "-o", name, preexec_fn=room_for(1000))
            self.assertIn(f"{name}: File too large", message)
            self.assertEqual((self.folder / name).read_text(), "old")
        self.assertEqual(self.names(), ["map.npy", "map.png"])
        self.assertIn("no/map.png: No such", self.error("saliency", CAT, "-o", "no/map.png"))

    def test_links_and_modes_are_kept(self):
        real, link = self.folder / "real.png", self.folder / "link.png"
        self.saccade("saliency", self.photo("a.png"), "-o", real, umask=0o027)
        self.assertEqual(real.stat().st_mode & 0o777, 0o640)
        real.chmod(0o600)
        link.symlink_to(real)
        self.saccade("saliency", CAT, "-o", link)
        self.assertTrue(link.is_symlink())
        self.assertEqual((png_size(real), real.stat().st_mode & 0o777), ((451, 300), 0o600))

    def test_dangling_link_is_followed(self):
        (self.folder / "maps").mkdir()
        links = {"out.png": "maps/next.png", "maps/next.png": "../maps/map.png"}
        links |= {"lost.png": "absent/map.png", "loop.png": "loop.png"}
        for name, target in links.items():
            (self.folder / name).symlink_to(target)
        self.saccade("saliency", self.photo("a.png"), "-o", "out.png")
        self.assertEqual(png_size(self.folder / "maps/map.png"), (45, 31))
        for name in ("lost.png", "loop.png"):
            self.assertIn(name, self.error("saliency", "a.png", "-o", name))
        self.assertTrue(all((self.folder / name).is_symlink() for name in links))

    @unittest.skipIf(os.geteuid() == 0, "root can write anywhere")
    def test_read_only_folder_fails_before_the_work(self):
        self.photo("shut/old.png")
        (self.folder / "shut").chmod(0o555)
        (self.folder / "bad.png").write_text("never read")
        for name in ("shut/old.png", "shut/new.png"):
            self.assertIn(f"{name}: Permission", self.error("saliency", "bad.png", "-o", name))

    def test_pipe_is_written_not_replaced(self):
        pipe = self.folder / "pipe.npy"
        os.mkfifo(pipe)
        reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.saccade("saliency", self.photo("a.png", width=8, height=8), "-o", pipe)
        self.assertTrue(pipe.is_fifo())
        self.assertEqual(len(os.read(reader, 4096)), 128 + 4 * 64)

    def test_longest_file_name(self):
        name = "m" * 251 + ".npy"
        self.saccade("saliency", self.photo("a.png"), "-o", name)
        self.assertEqual(self.names(), ["a.png", name])


if __name__ == "__main__":
    unittest.main()
