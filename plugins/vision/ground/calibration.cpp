#include "plugins/vision/ground/calibration.h"

#include <algorithm>
#include <cmath>

#include "plugins/vision/ground/calibration_fields.h"
#include "plugins/vision/labels/encoding.h"
#include "plugins/vision/text.h"
#include "tpuinfer/error.h"

namespace tpu::vision {
namespace {

using Keys = std::initializer_list<std::string>;
using Numbers = std::vector<double>;

template <class... Parts>
[[noreturn]] void refuse_calibration(const Parts&... parts) {
  fail(ErrorCode::kInvalidArgument, parts...);
}

/// Those of the first key that has any.
Numbers numbers_of(const CalibrationFields& fields, Keys keys) {
  for (const std::string& key : keys) {
    const auto found = fields.find(key);
    if (found == fields.end() || found->second.empty()) continue;
    Numbers numbers;
    for (const std::string& text : found->second) {
      const std::optional<double> number = parse_real(text);
      if (!number) {
        refuse_calibration("its ", key, " holds '", text.substr(0, 40), "', which is not a number");
      }
      numbers.push_back(*number);
    }
    return numbers;
  }
  return {};
}

/// For a file that gives each number a key of its own.
Numbers separate_numbers(const CalibrationFields& fields, Keys keys) {
  Numbers all;
  for (const std::string& key : keys) {
    for (const double number : numbers_of(fields, {key})) all.push_back(number);
  }
  return all;
}

/// In small letters, and cut to fit a message. It is empty if the key has no value.
std::string word_of(const CalibrationFields& fields, const std::string& key) {
  const auto found = fields.find(key);
  if (found == fields.end() || found->second.empty()) return "";
  return lower_case(found->second[0].substr(0, 40));
}

bool is_gyroflows(const CalibrationFields& fields) { return fields.contains("fisheyeparams"); }

/// Kalibr numbers its cameras, and nothing says which of them took the video.
void check_for_one_camera(const CalibrationFields& fields) {
  std::vector<std::string> cameras;
  for (const auto& [key, values] : fields) {
    if (key.size() == 4 && key.starts_with("cam") && key[3] <= '9') cameras.push_back(key);
  }
  if (cameras.size() < 2) return;
  refuse_calibration("it holds ", cameras.size() == 2 ? "two" : "several", " cameras, ",
                     cameras.front(), cameras.size() == 2 ? " and " : " to ", cameras.back(),
                     ". Keep only the one that takes the video");
}

/// These have a matrix and coefficients too, but bend rays in ways that Lens does not.
void check_projection(const CalibrationFields& fields) {
  if (const std::string warp = word_of(fields, "digitallens"); !warp.empty()) {
    refuse_calibration("its digital_lens is '", warp,
                       "', a warp that cannot be undone here. Film and calibrate in a mode without "
                       "one, such as Wide");
  }
  if (is_gyroflows(fields)) return;
  constexpr const char* kRemedy = ". Calibrate as a pinhole, with equidistant or radtan distortion";
  const std::string model = word_of(fields, "cameramodel");
  if (model == "omni" || model == "ds" || model == "eucm") {
    refuse_calibration("its camera_model is '", model, "'", kRemedy);
  }
  if (!word_of(fields, "xi").empty())
    refuse_calibration("its xi is of an omnidirectional model", kRemedy);
}

Lens read_matrix(const CalibrationFields& fields) {
  Numbers k = numbers_of(fields, {"cameramatrix", "intrinsicmatrix", "intrinsics", "intrinsic",
                                  "cammatrix", "cameramat", "mtx", "k", "matrix"});
  if (k.empty()) k = separate_numbers(fields, {"fx", "fy", "cx", "cy"});
  if (k.size() == 4) k = {k[0], 0, k[2], 0, k[1], k[3], 0, 0, 1};
  if (k.size() != 9) {
    refuse_calibration("it needs one camera_matrix of 9 numbers, and has ", k.size(), " numbers");
  }
  if (k[2] == 0 && k[5] == 0) k = {k[0], k[3], k[6], k[1], k[4], k[7], 0, 0, k[8]};  // by columns
  if (std::min({k[0], k[2], k[4], k[5]}) < 2 || k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1) {
    refuse_calibration("its camera_matrix is not [fx, 0, cx, 0, fy, cy, 0, 0, 1] in pixels");
  }
  return {.focal_x = k[0], .focal_y = k[4], .skew = k[1], .centre_x = k[2], .centre_y = k[5]};
}

std::optional<Lens::Model> named_model(const CalibrationFields& fields) {
  using enum Lens::Model;
  const std::map<std::string, Lens::Model> models = {
      {"fisheye", kFisheye},     {"opencv_fisheye", kFisheye}, {"equidistant", kFisheye},
      {"equi", kFisheye},        {"kannala_brandt", kFisheye}, {"kannalabrandt8", kFisheye},
      {"plumb_bob", kPinhole},   {"radtan", kPinhole},         {"rational_polynomial", kPinhole},
      {"pinhole", kPinhole},     {"opencv", kPinhole},         {"opencv_standard", kPinhole},
      {"perspective", kPinhole}, {"standard", kPinhole},       {"none", kPinhole}};
  for (const std::string key : {"distortionmodel", "fisheyemodel", "fisheye", "isfisheye",
                                "lensmodel", "cameramodel", "modeltype", "model", "type"}) {
    const std::string word = word_of(fields, key);
    // Gyroflow's other keys are free text, such as a lens named "Standard".
    if (word.empty() || (is_gyroflows(fields) && key != "distortionmodel")) continue;
    if (key.find("fisheye") != std::string::npos) {
      return word == "0" || word == "false" || word == "no" ? kPinhole : kFisheye;
    }
    if (models.contains(word)) return models.at(word);
    // The other keys may as well hold the name of a product.
    if (key != "distortionmodel") continue;
    refuse_calibration("its distortion_model is '", word,
                       "', and only plumb_bob, rational_polynomial and fisheye are known");
  }
  return is_gyroflows(fields) ? std::optional(kFisheye) : std::nullopt;
}

void read_distortion(const CalibrationFields& fields, Calibration& calibration) {
  Numbers terms = numbers_of(
      fields, {"distortioncoefficients", "distortioncoeffs", "distortioncoeff", "distcoeffs",
               "distcoeff", "distcoefs", "distcoefficients", "distortion", "dist", "d"});
  std::optional<Lens::Model> model = named_model(fields);
  if (terms.empty()) {
    terms = separate_numbers(fields, {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"});
    if (!model && fields.contains("p1")) model = Lens::Model::kPinhole;
  }
  if (terms.empty()) {
    calibration.warning = "has no distortion_coefficients, so its lens is taken to have none";
  } else if (!model && terms.size() == 4) {
    model = Lens::Model::kFisheye;
    calibration.warning =
        "has 4 coefficients and names no model, so it is taken for OpenCV's fisheye. Add "
        "distortion_model to it, as fisheye or plumb_bob";
  }
  Lens& lens = calibration.in_pixels;
  lens.model = model.value_or(Lens::Model::kPinhole);
  const size_t most = lens.model == Lens::Model::kFisheye ? 4 : lens.distortion.size();
  while (!terms.empty() && terms.back() == 0) terms.pop_back();
  // Where OpenCV would take these for an ideal fisheye, Gyroflow leaves lines straight.
  if (terms.empty() && is_gyroflows(fields)) lens.model = Lens::Model::kPinhole;
  if (terms.size() > most) {
    refuse_calibration("it has ", terms.size(), " distortion coefficients, and its model has ",
                       most);
  }
  std::ranges::copy(terms, lens.distortion.begin());
}

void read_size(const CalibrationFields& fields, Calibration& calibration) {
  Numbers size = separate_numbers(fields, {"imagewidth", "imageheight"});
  for (const std::string key :
       {"imagesize", "imgsize", "resolution", "cameraresolution", "calibdimension", "dim"}) {
    if (size.empty()) size = numbers_of(fields, {key});
    if (size.empty()) size = separate_numbers(fields, {key + "w", key + "h"});
  }
  if (size.empty()) size = separate_numbers(fields, {"width", "height"});
  if (size.empty()) return;
  const Lens& lens = calibration.in_pixels;
  if (size.size() != 2 || lens.centre_x >= size[0] || lens.centre_y >= size[1]) {
    refuse_calibration("its image_width and image_height do not go with its camera_matrix");
  }
  calibration.width = size[0];
  calibration.height = size[1];
}

/// Gyroflow writes 0 for one that is not set.
double factor_of(const CalibrationFields& fields, const std::string& key) {
  const Numbers given = numbers_of(fields, {key});
  return given.empty() || given[0] <= 0.01 ? 1 : given[0];
}

/// Gyroflow measures pictures that it has stretched, and this gives the lens of those that the
/// camera records.
void adapt_gyroflows(const CalibrationFields& fields, Calibration& calibration) {
  Lens& lens = calibration.in_pixels;
  // Unless told not to, it puts the centre in the middle, and so hides a size that is not the
  // matrix's.
  constexpr double kFurthestCentre = 0.1;
  if (calibration.width > 0 && word_of(fields, "asymmetrical") != "true" &&
      std::max(std::abs(lens.centre_x / calibration.width - 0.5),
               std::abs(lens.centre_y / calibration.height - 0.5)) > kFurthestCentre) {
    refuse_calibration(
        "its camera_matrix has a centre far from the middle of its calib_dimension, though it is "
        "not asymmetrical");
  }
  const double across = factor_of(fields, "inputhorizontalstretch"),
               down = factor_of(fields, "inputverticalstretch"), crop = factor_of(fields, "crop");
  lens.focal_x /= across * crop;
  lens.skew /= across * crop;
  lens.focal_y /= down * crop;
  lens.centre_x = (lens.centre_x + 0.5) / across - 0.5;
  lens.centre_y = (lens.centre_y + 0.5) / down - 0.5;
  calibration.width /= across;
  calibration.height /= down;
}

}  // namespace

std::optional<Lens> Calibration::lens_for(int frame_width, int frame_height) const {
  // With no size given, the optical centre shows whether the pictures were of the frame's.
  const double across = width > 0 ? width : frame_width, down = width > 0 ? height : frame_height;
  Lens lens = in_pixels;
  lens.centre_x += 0.5 - across / 2;
  lens.centre_y += 0.5 - down / 2;
  for (double* length :
       {&lens.focal_x, &lens.focal_y, &lens.skew, &lens.centre_x, &lens.centre_y}) {
    *length /= across;
  }
  const bool fits = width > 0 ? std::abs(width * frame_height / (height * frame_width) - 1) < 0.01
                              : std::hypot(lens.centre_x, lens.centre_y) < 0.045;
  return fits ? std::optional(lens) : std::nullopt;
}

Calibration parse_calibration(ByteView bytes, const std::string& name) try {
  const std::optional<DecodedText> text = decode_text(bytes);
  if (!text) refuse_calibration("it is not text. Save it as YAML, JSON or XML");
  const CalibrationFields fields = read_calibration_fields(text->utf8);
  check_for_one_camera(fields);
  check_projection(fields);
  Calibration calibration{.in_pixels = read_matrix(fields)};
  read_distortion(fields, calibration);
  read_size(fields, calibration);
  if (is_gyroflows(fields)) adapt_gyroflows(fields, calibration);
  if (!calibration.warning.empty()) calibration.warning = concat(name, ' ', calibration.warning);
  return calibration;
} catch (const Error& error) {
  fail(error.code(), "cannot use ", name, " as a lens calibration: ", error.what());
}

}  // namespace tpu::vision
