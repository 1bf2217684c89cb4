#include "plugins/vision/ground/calibration.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"

namespace tpu::vision {
namespace {

Calibration parsed(const std::string& text) {
  return parse_calibration(Bytes(text.begin(), text.end()), "lens");
}

const std::string kMatrix = "camera_matrix: [800, 0, 639.5, 0, 810, 365.9, 0, 0, 1]\n";

TEST(Calibration, IsTheSameInEachCustomaryForm) {
  for (const std::string text :
       {// OpenCV's samples
        "%YAML:1.0\n---\ncalibration_time: \"Mon 3 May 10:00:00\"\nimage_width: 1280\n"
        "image_height: 720\nboard_width: 9\nfisheye_model: 0\ncamera_matrix: !!opencv-matrix\n"
        "   rows: 3\n   cols: 3\n   dt: d\n   data: [ 8.0e+02, 0., 6.395e+02, 0., 810.,\n"
        "       365.9, 0., 0., 1. ]\ndistortion_coefficients: !!opencv-matrix\n   rows: 5\n"
        "   cols: 1\n   dt: d\n   data: [ -2.5e-01, 0.07, 0.001, 0., 0. ]\n",
        "<?xml version=\"1.0\"?>\n<opencv_storage>\n<cameraResolution>1280 720</cameraResolution>"
        "<cameraMatrix type_id=\"opencv-matrix\"><rows>3</rows><cols>3</cols><dt>d</dt><data>\n"
        "800. 0. 639.5 0. 810. 365.9 0. 0. 1.</data></cameraMatrix>\n"
        "<dist_coeffs>-0.25 0.07 0.001 0. 0.</dist_coeffs></opencv_storage>\n",
        // ROS, with Windows' line ends
        "\xef\xbb\xbfimage_width: 1280\r\nimage_height: 720\r\ncamera_matrix:\r\n  rows: 3\r\n"
        "  data: [800, 0, 639.5, 0, 810, 365.9, 0, 0, 1]\r\ndistortion_model: plumb_bob\r\n"
        "distortion_coefficients:\r\n  data: [-0.25, 0.07, 0.001, 0, 0]\r\n",
        // Kalibr
        "cam0:\n  camera_model: pinhole\n  intrinsics: [800, 810, 639.5, 365.9]\n"
        "  distortion_model: radtan\n  distortion_coeffs: [-0.25, 0.07, 0.001, 0]\n"
        "  resolution: [1280, 720]\n",
        // Scripts
        "{\n\t\"mtx\": [[800, 0, 639.5], [0, 810, 365.9], [0, 0, 1]], \"note\": null,\n"
        "\t\"dist\": [[-0.25, 0.07, 1e-3, 0, 0]], \"image_size\": [1280, 720]\n}",
        "K: [800, 0, 0, 0, 810, 0, 639.5, 365.9, 1]\nD: [-0.25, 0.07, 0.001, 0, 0]\n"
        "width: 1280\nheight: 720\n",
        "%YAML:1.0\nCamera.fx: 800\nCamera.fy: 810\nCamera.cx: 639.5\nCamera.cy: 365.9\n"
        "Camera.k1: -0.25\nCamera.k2: 0.07\nCamera.p1: 0.001\nCamera.p2: 0\n"
        "Camera.width: 1280\nCamera.height: 720\n"}) {
    SCOPED_TRACE(text);
    const Calibration calibration = parsed(text);
    EXPECT_EQ(calibration.warning, "");
    const Lens lens = calibration.lens_for(640, 360).value();
    EXPECT_EQ(lens.model, Lens::Model::kPinhole);
    EXPECT_DOUBLE_EQ(lens.focal_x, 0.625);
    EXPECT_DOUBLE_EQ(lens.focal_y, 810.0 / 1280);
    EXPECT_NEAR(lens.centre_x, 0, 1e-12);
    EXPECT_NEAR(lens.centre_y, 0.005, 1e-12);
    EXPECT_EQ(lens.distortion, (std::array<double, 12>{-0.25, 0.07, 0.001}));
    EXPECT_FALSE(calibration.lens_for(640, 480));
  }
}

TEST(Calibration, KnowsAFisheyeAndSaysWhenItGuesses) {
  const std::string lens = kMatrix + "D: [0.1, 0.2, 0.3, 0.4]\n";
  for (const std::string mark : {"distortion_model: equidistant", "fisheye_model: 1",
                                 "fisheye: true", "model: Fisheye", "fisheye_params: {}", ""}) {
    const Calibration calibration = parsed(lens + mark);
    EXPECT_EQ(calibration.in_pixels.model, Lens::Model::kFisheye) << mark;
    EXPECT_EQ(calibration.warning.empty(), !mark.empty());
  }
  EXPECT_NE(parsed(kMatrix).warning, "");
}

/// A profile of Gyroflow's, with those further members.
std::string profile(const std::string& more, const std::string& terms = "0.1, 0.2, 0.3, 0.4") {
  return R"({"calib_dimension": {"h": 1200, "w": 1600}, "fisheye_params": {"camera_matrix":
            [[800, 0, 815.5], [0, 800, 575.5], [0, 0, 1]], "distortion_coeffs": [)" +
         terms + "]}, " + more + "}";
}

TEST(Calibration, TakesNothingFromGyroflowsNotes) {
  for (const std::string note :
       {R"("lens_model": "Standard")", R"("camera_model": "Pinhole")", R"("camera_model": "DS")",
        R"("distortion_model": null, "digital_lens": null, "interpolations": null, "crop": null)",
        R"("input_horizontal_stretch": 0.0, "input_vertical_stretch": 0.0)",
        R"("compatible_settings": [{"width": 1920, "height": 1080, "crop": 0.8,
           "digital_lens": "gopro_superview", "distortion_coeffs": [1, 1, 1, 1]}])"}) {
    SCOPED_TRACE(note);
    const Lens lens = parsed(profile(note)).lens_for(640, 480).value();
    EXPECT_EQ(lens.model, Lens::Model::kFisheye);
    EXPECT_DOUBLE_EQ(lens.focal_x, 0.5);
    EXPECT_EQ(lens.distortion, (std::array<double, 12>{0.1, 0.2, 0.3, 0.4}));
  }
}

TEST(Calibration, FollowsGyroflowsModelAndCrop) {
  EXPECT_EQ(parsed(profile(R"("distortion_model": "opencv_standard")")).in_pixels.model,
            Lens::Model::kPinhole);
  EXPECT_EQ(parsed(profile("", "0, 0, 0, 0")).in_pixels.model, Lens::Model::kPinhole);
  EXPECT_DOUBLE_EQ(parsed(profile(R"("crop": 0.8)")).in_pixels.focal_y, 1000);
}

TEST(Calibration, AStretchedFrameSeesWhatTheMeasuredOneDid) {
  const Direction measured =
      parsed(profile("")).lens_for(640, 480).value().ray({0.8, 0.1}, 4.0 / 3).value();
  for (const auto& [stretch, width] : {std::pair{R"("input_vertical_stretch": 1.5)", 960},
                                       std::pair{R"("input_horizontal_stretch": 2)", 320}}) {
    const Calibration calibration = parsed(profile(stretch));
    const Direction ray =
        calibration.lens_for(width, 480).value().ray({0.8, 0.1}, width / 480.0).value();
    EXPECT_NEAR(ray.right, measured.right, 1e-6);
    EXPECT_NEAR(ray.down, measured.down, 1e-6);
    EXPECT_FALSE(calibration.lens_for(640, 480));
  }
}

TEST(Calibration, WithNoSizeSuitsOnlyAFrameAroundItsCentre) {
  EXPECT_TRUE(parsed(kMatrix).lens_for(1280, 720));
  EXPECT_FALSE(parsed(kMatrix).lens_for(1920, 1080));
  EXPECT_FALSE(parsed(kMatrix).lens_for(1280, 960));
}

TEST(Calibration, RefusesWhatItCouldMisread) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "camera_matrix of 9 numbers"},
           {std::string("PK\3\4\0\0\0\1\2", 9), "not text"},
           {"a: [1, 2\nb: }", "not YAML"},
           {"<opencv_storage><a>1</b>", "not XML"},
           {"a: &a [*a]", "nested too deeply"},
           {"cam0: {intrinsics: [9, 9, 9, 9]}\ncam1: {intrinsics: [9, 9, 9, 9]}",
            "two cameras, cam0 and cam1"},
           {"cam0: {camera_model: omni, intrinsics: [1, 9, 9, 9, 9]}", "'omni'"},
           {"cam0: {camera_model: ds, intrinsics: [0, 0.5, 9, 9, 9, 9]}", "'ds'"},
           {"cam0: {camera_model: eucm, intrinsics: [0.5, 1, 9, 9, 9, 9]}", "'eucm'"},
           {kMatrix + "xi: 1.2", "omnidirectional"},
           {profile(R"("digital_lens": "gopro_hyperview")"), "digital_lens is 'gopro_hyperview'"},
           {profile(R"("distortion_model": "poly5")"), "'poly5'"},
           {profile(R"("interpolations": {"24": {"identifier": "wide"}})"), "a lens that zooms"},
           {kMatrix + "fisheye_params: {}\ncalib_dimension: {w: 1920, h: 720}", "not asymmetrical"},
           {"K: [0.6, 0, 0.5, 0, 0.8, 0.5, 0, 0, 1]", "in pixels"},
           {kMatrix + "D: [.nan, 0, 0, 0, 0]", "not a number"},
           {kMatrix + "distortion_model: fov", "'fov'"},
           {kMatrix + "fisheye: 1\nD: [1, 1, 1, 1, 1]", "5 distortion coefficients"},
           {kMatrix + "image_size: [320, 240]", "image_width"}}) {
    EXPECT_TRUE(test::fails_with([&text = text] { parsed(text); }, ErrorCode::kInvalidArgument,
                                 {"cannot use lens", cause}));
  }
}

}  // namespace
}  // namespace tpu::vision
