"""The real detector on real video, through the simulated Coral."""
import unittest

from feed_harness import Feed, FeedTest, play, probe, read_results, wait_for
from harness import CORPUS, needs_corpus


@needs_corpus
class Highway(FeedTest):
    def test_cars_are_found_and_the_stream_plays(self):
        results = self.folder / "results.jsonl"
        feed = self.enterContext(Feed(
            "--source", CORPUS / "video/highway_dashcam.mp4", "--backend", "sim", "--model",
            CORPUS / "models/mobilenet_ssd_v2_coco_quant_postprocess_edgetpu.tflite",
            "--labels-file", CORPUS / "labels/coco_labels.txt", "--results", results))
        stream = probe(feed.url)
        self.assertEqual([stream[key] for key in ("width", "height", "profile")],
                         [960, 540, "Constrained Baseline"])
        self.assertEqual(len(play(feed.url, 10, "udp")), 10)
        cars = wait_for(lambda: [item for line in read_results(results) for item in line["objects"]
                                 if item["label"] == "car"], "a car")
        self.assertGreater(cars[0]["box"][3], 0.5, "it is on the road, below the horizon")
        self.assertEqual(feed.stop(), 0, feed.log)


if __name__ == "__main__":
    unittest.main()
