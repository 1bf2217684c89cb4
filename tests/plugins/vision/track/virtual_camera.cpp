#include "tests/plugins/vision/track/virtual_camera.h"

#include <fstream>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <set>

#include "app/tpuctl/picture/picture.h"
#include "tests/plugins/vision/frame/pictures.h"
#include "tpuinfer/error.h"

namespace tpu::test {
namespace {

using vision::Box;
using vision::Object;
using vision::Similarity;
using vision::Vector;

constexpr double kTurn = 2 * std::numbers::pi;
constexpr int kTileWidth = 400, kTileHeight = 300;
constexpr double kViewWidth = 800;     // in the world's pixels
constexpr float kSmallestObject = 16;  // the same; a 300-pixel detector finds nothing smaller
constexpr int kMoverClass = 1000;
constexpr int kCameraPhases = 8;

void add_labels(const std::filesystem::path& file, const cv::Rect& tile, World& world) {
  std::ifstream labels(file);
  int class_id = 0;
  for (float x, y, w, h; labels >> class_id >> x >> y >> w >> h;) {
    const Box box{tile.x + (x - w / 2) * tile.width, tile.y + (y - h / 2) * tile.height,
                  tile.x + (x + w / 2) * tile.width, tile.y + (y + h / 2) * tile.height};
    if (std::min(box.width(), box.height()) >= kSmallestObject) {
      world.objects.push_back({std::to_string(class_id), class_id, 1, box});
    }
  }
}

Box bounds(const Box& box, const Similarity& view) {
  Box result{1e9F, 1e9F, -1e9F, -1e9F};
  for (const float x : {box.left, box.right}) {
    for (const float y : {box.top, box.bottom}) {
      const Vector corner = view({x, y});
      result = {std::min(result.left, corner.real()), std::min(result.top, corner.imag()),
                std::max(result.right, corner.real()), std::max(result.bottom, corner.imag())};
    }
  }
  return result;
}

/// For OpenCV, whose pixels have their centres at whole numbers.
cv::Matx23d to_matrix(const Similarity& view, int width) {
  const Vector turn = view.turn * static_cast<float>(width);
  const Vector shift = view({0.5F, 0.5F}) * static_cast<float>(width) - Vector(0.5F, 0.5F);
  return {turn.real(), -turn.imag(), shift.real(), turn.imag(), turn.real(), shift.imag()};
}

}  // namespace

World photographed_world(const std::filesystem::path& folder) {
  const auto labels_of = [](std::filesystem::path path) { return path.replace_extension(".txt"); };
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (ctl::can_write_picture(entry) && exists(labels_of(entry))) files.insert(entry);
  }
  if (files.empty())
    fail(ErrorCode::kNotFound, folder, " has no picture with a .txt file of labels");
  World world{cv::Mat(2 * kTileHeight, 3 * kTileWidth, CV_8UC1)};
  auto file = files.begin();
  for (int i = 0; i < 6; ++i) {
    ctl::Picture picture = ctl::read_picture(*file);
    const cv::Rect tile(i % 3 * kTileWidth, i / 3 * kTileHeight, kTileWidth, kTileHeight);
    cv::Mat grey;
    cv::cvtColor(cv::Mat(picture.height, picture.width, CV_8UC3, picture.row(0)), grey,
                 cv::COLOR_RGB2GRAY);
    cv::resize(grey, world.picture(tile), tile.size(), 0, 0, cv::INTER_AREA);
    add_labels(labels_of(*file), tile, world);
    if (++file == files.end()) file = files.begin();
  }
  return world;
}

World drawn_world() {
  World world;
  cv::cvtColor(make_scene(3 * kTileWidth, 2 * kTileHeight), world.picture, cv::COLOR_RGB2GRAY);
  cv::RNG random(5);
  for (int i = 0; i < 15; ++i) {
    const int row = i / 5;
    const cv::Rect2f box(i % 5 * 240 + random.uniform(0, 80), row * 200 + random.uniform(0, 60),
                         random.uniform(50, 150), random.uniform(50, 130));
    cv::rectangle(world.picture, box, i % 2 ? 230 : 20, 5);
    world.objects.push_back({"frame", i % 2, 1, {box.x, box.y, box.br().x, box.br().y}});
  }
  return world;
}

VirtualCamera::VirtualCamera(const World& world, const Flight& flight)
    : world_(world), flight_(flight), random_(flight.seed * 7919 + 1) {
  for (int i = 0; i < kCameraPhases + 2 * flight.movers; ++i) {
    phases_.push_back(random_.uniform(0.0, kTurn));
  }
  cv::setNumThreads(1);  // its threads cost more than they save on pictures this small
  cv::repeat(world.picture, 3, 3, ground_);
  grain_.create(flight.size * 2, CV_16SC1);
  random_.fill(grain_, cv::RNG::NORMAL, 0, flight.noise);
}

double VirtualCamera::swing(int which, double period, double time) const {
  return std::sin(kTurn * time / period + phases_[which]);
}

Similarity VirtualCamera::view(double time) const {
  const double across = flight_.steady ? time : 4 / kTurn * swing(0, 4, time);
  const double down = flight_.steady ? 0 : 0.25 * 5 / kTurn * swing(1, 5, time);
  const Vector pan(flight_.pan * across + flight_.shake * swing(2, 0.13, time),
                   flight_.pan * down + flight_.shake * swing(3, 0.17, time));
  const Vector start(phases_[6] / kTurn * world_.picture.cols,
                     phases_[7] / kTurn * world_.picture.rows);
  const Vector turn(std::polar((1 + flight_.zoom * swing(4, 4, time)) / kViewWidth,
                               flight_.roll * kTurn / 360 * swing(5, 3, time)));
  const Vector middle(0.5F, 0.5F * flight_.size.height / flight_.size.width);
  return {turn, middle - turn * (start + pan * static_cast<float>(kViewWidth))};
}

cv::Rect2d VirtualCamera::mover(int index, double time) const {
  const int phase = kCameraPhases + 2 * index;
  return {phases_[6] / kTurn * world_.picture.cols + 250 * swing(phase, 6 + index, time),
          phases_[7] / kTurn * world_.picture.rows + 180 * swing(phase + 1, 9 - index % 4, time),
          70.0 + 15 * (index % 4), 90.0 - 10 * (index % 4)};
}

cv::Point VirtualCamera::tile_in_view(const Similarity& now) const {
  const Vector centre = (Vector(0.5F, 0.5F / flight_.size.aspectRatio()) - now.shift) / now.turn;
  return {cvFloor(centre.real() / world_.picture.cols),
          cvFloor(centre.imag() / world_.picture.rows)};
}

void VirtualCamera::expose(double time, cv::Mat& picture) const {
  const Similarity now = view(time);
  const cv::Point tile = tile_in_view(now) - cv::Point(1, 1);
  const Similarity from_ground{1,
                               Vector(tile.x * world_.picture.cols, tile.y * world_.picture.rows)};
  cv::warpAffine(ground_, picture, to_matrix(from_ground.then(now), flight_.size.width),
                 flight_.size, cv::INTER_LINEAR, cv::BORDER_WRAP);
  for (int i = 0; i < flight_.movers; ++i) {
    const cv::Rect2d place = mover(i, time);
    const cv::Mat skin = 255 - world_.picture({{i % 8 * 130, 100}, cv::Size(place.size())});
    const Similarity to_world{1, Vector(place.x, place.y)};
    cv::warpAffine(skin, picture, to_matrix(to_world.then(now), flight_.size.width), flight_.size,
                   cv::INTER_LINEAR, cv::BORDER_TRANSPARENT);
  }
}

vision::Frame VirtualCamera::shoot(double time) {
  constexpr int kLooks = 3;
  const int width = flight_.size.width, height = flight_.size.height;
  cv::Mat look, sum = cv::Mat::zeros(flight_.size, CV_16SC1);
  for (int i = 0; i < kLooks; ++i) {
    expose(time + flight_.exposure * (i - 1) / 2, look);
    cv::add(sum, look, sum, cv::noArray(), CV_16S);
  }
  const cv::Point offset{random_.uniform(0, width), random_.uniform(0, height)};
  cv::addWeighted(sum, 1.0 / kLooks, grain_({offset, flight_.size}), 1, 0, pixels_, CV_8U);
  return {{vision::PixelFormat::kGray8, width, height}, {pixels_.data}, {width}};
}

std::vector<Object> VirtualCamera::truth(double time) const {
  const Similarity now = view(time);
  const float aspect = static_cast<float>(flight_.size.width) / flight_.size.height;
  std::vector<Object> seen;
  const auto add = [&](Object object, const Similarity& to_frame, int id) {
    Box whole = bounds(object.box, to_frame);
    whole.top *= aspect;
    whole.bottom *= aspect;
    object.box = {std::max(whole.left, 0.0F), std::max(whole.top, 0.0F),
                  std::min(whole.right, 1.0F), std::min(whole.bottom, 1.0F)};
    object.track = id;
    if (intersection_over_union(object.box, whole) >= 1.0F / 3) seen.push_back(object);
  };
  const cv::Point middle = tile_in_view(now);
  const int columns = world_.picture.cols, rows = world_.picture.rows;
  for (int tile = 0; tile < 9; ++tile) {
    const int x = middle.x + tile % 3 - 1;
    const int y = middle.y + tile / 3 - 1;
    int id = ((x + 100) * 200 + y + 100) * 1000;
    for (const Object& object : world_.objects) {
      add(object, Similarity{1, Vector(x * columns, y * rows)}.then(now), id++);
    }
  }
  for (int i = 0; i < flight_.movers; ++i) {
    const cv::Rect2f place = mover(i, time);
    add({"mover", kMoverClass, 1, {place.x, place.y, place.br().x, place.br().y}}, now, i);
  }
  return seen;
}

}  // namespace tpu::test
