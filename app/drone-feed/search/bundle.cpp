#include "app/drone-feed/search/bundle.h"

#include <minizip/zip.h>

#include <algorithm>

#include "app/drone-feed/search/map_files.h"
#include "app/drone-feed/search/wording.h"

namespace tpu::feed {
namespace {

/// Within these, a ZIP file has none of its 64-bit extensions, and so a size that can be foretold.
constexpr size_t kMostEntries = 65'000;
constexpr int64_t kMostPictureBytes = 1'800'000'000;
constexpr int kLocalHeaderBytes = 30, kDirectoryEntryBytes = 46, kEndBytes = 22;

/// minizip goes back to an entry's header once it has the data, so an entry is held until it ends.
struct Spool {
  static Spool& of(voidpf stream) { return *static_cast<Spool*>(stream); }

  zlib_filefunc_def functions() {
    return {.zopen_file = [](voidpf self, const char* /*name*/, int /*mode*/) { return self; },
            .zwrite_file =
                [](voidpf /*self*/, voidpf stream, const void* bytes, uLong count) {
                  Spool& spool = of(stream);
                  spool.held.replace(spool.place, count, static_cast<const char*>(bytes), count);
                  spool.place += count;
                  return count;
                },
            .ztell_file =
                [](voidpf /*self*/, voidpf stream) {
                  return static_cast<long>(of(stream).sent + of(stream).place);
                },
            .zseek_file =
                [](voidpf /*self*/, voidpf stream, uLong offset, int origin) {
                  Spool& spool = of(stream);
                  if (origin != ZLIB_FILEFUNC_SEEK_SET || offset < spool.sent) return -1L;
                  spool.place = offset - spool.sent;
                  return 0L;
                },
            .zclose_file = [](voidpf /*self*/, voidpf /*stream*/) { return 0; },
            .zerror_file = [](voidpf /*self*/, voidpf /*stream*/) { return 0; },
            .opaque = this};
  }

  bool flush(const Bundle::Sink& sink) {
    sent += held.size();
    place = 0;
    return sink(std::exchange(held, {}));
  }

  std::string held;
  size_t sent = 0, place = 0;
};

zip_fileinfo dated(UtcTime time) {
  using namespace std::chrono;
  const auto day = floor<days>(is_real(time) ? time : sys_days(1980y / 1 / 1));
  const year_month_day date(day);
  zip_fileinfo facts{};
  facts.tmz_date.tm_year = static_cast<int>(date.year());
  facts.tmz_date.tm_mon = static_cast<unsigned>(date.month()) - 1;
  facts.tmz_date.tm_mday = static_cast<unsigned>(date.day());
  facts.tmz_date.tm_hour = 12;
  return facts;
}

}  // namespace

Bundle::Bundle(const Search& search, Runs runs) : runs_(std::move(runs)) {
  Findings findings = search.findings("runs/");
  time_ = start_of(findings);
  name_ = format_time(time_, "search-%Y-%m-%d-%H%M");
  int64_t picture_bytes = 0;
  for (Find& find : findings.finds) {
    if (find.box && entries_.size() < kMostEntries && picture_bytes < kMostPictureBytes &&
        add_pictures(find)) {
      picture_bytes += entries_.back().size + entries_[entries_.size() - 2].size;
    } else {
      find.box.reset();
    }
  }
  // In flight, the newest pictures are the likeliest to be replaced by better ones.
  std::ranges::stable_sort(entries_, std::greater(), &Entry::run);
  for (const auto& [name, make] : {std::pair(kReportFile, &to_report),
                                   {"search.geojson", &to_geojson},
                                   {"search.kml", &to_kml},
                                   {"search.gpx", &to_gpx}}) {
    const auto text = std::make_shared<const std::string>(make(findings));
    entries_.push_back({name, std::ssize(*text), text});
  }
}

bool Bundle::add_pictures(const Find& find) {
  const int run = find.picture_run->run_number();
  const PhotoPtr photo = find.picture_run->recent_photo(find.id);
  std::array<Entry, 2> pair{Entry{.run = run, .file = crop_file(find.id)},
                            Entry{.run = run, .file = surroundings_file(find.id)}};
  if (photo) {
    pair[0].content = {photo, &photo->crop};
    pair[1].content = photo->surroundings;
  }
  for (Entry& entry : pair) {
    const auto file = photo ? nullptr : runs_.open(run, entry.file);
    if (!photo && !file) return false;
    entry.name = find.picture_folder + entry.file;
    entry.size = file ? file->size : std::ssize(*entry.content);
  }
  entries_.insert(entries_.end(), pair.begin(), pair.end());
  return true;
}

int64_t Bundle::size() const {
  int64_t bytes = kEndBytes;
  for (const Entry& entry : entries_) {
    bytes += kLocalHeaderBytes + kDirectoryEntryBytes + entry.size +
             2 * (std::ssize(name_) + 1 + std::ssize(entry.name));
  }
  return bytes;
}

std::string Bundle::tag() const {
  std::string facts;
  for (const Entry& entry : entries_)
    facts += entry.file.empty() ? *entry.content : entry.name + std::to_string(entry.size);
  return Owned<char>(g_compute_checksum_for_string(G_CHECKSUM_MD5, facts.data(), std::ssize(facts)))
      .get();
}

std::string Bundle::read(const Entry& entry) const {
  if (entry.content) return *entry.content;
  std::string bytes(entry.size, '\0');
  const auto file = runs_.open(entry.run, entry.file);
  if (!file || file->size != entry.size ||
      ::read(file->descriptor.get(), bytes.data(), bytes.size()) != entry.size) {
    fail(ErrorCode::kIo, entry.name, " changed during the download");
  }
  return bytes;
}

void Bundle::write(const Sink& sink) const {
  Spool spool;
  zlib_filefunc_def functions = spool.functions();
  const auto close = [](zipFile file) { zipClose(file, nullptr); };
  std::unique_ptr<void, decltype(close)> zip(
      zipOpen2("", APPEND_STATUS_CREATE, nullptr, &functions), close);
  const zip_fileinfo facts = dated(time_);
  for (const Entry& entry : entries_) {
    const std::string bytes = read(entry);
    // Most of it is JPEG, which does not shrink.
    if (zipOpenNewFileInZip(zip.get(), (name_ + '/' + entry.name).c_str(), &facts, nullptr, 0,
                            nullptr, 0, nullptr, Z_NO_COMPRESSION, 0) != ZIP_OK ||
        zipWriteInFileInZip(zip.get(), bytes.data(), bytes.size()) != ZIP_OK ||
        zipCloseFileInZip(zip.get()) != ZIP_OK) {
      fail(ErrorCode::kIo, "cannot add ", entry.name, " to the download");
    }
    if (!spool.flush(sink)) return;
  }
  zip.reset();
  spool.flush(sink);
}

}  // namespace tpu::feed
