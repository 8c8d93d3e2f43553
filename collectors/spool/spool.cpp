#include "collectors/spool/spool.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <climits>
#include <cstdlib>
#include <fstream>

#include "collectors/spool/wire.hpp"
#include "os/descriptor.hpp"

namespace gpuwait {
namespace {

std::string digits_in(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string text = value == nullptr ? "" : value;
  return text.find_first_not_of("0123456789") == std::string::npos ? text : "";
}

template <class Message>
std::string framed(const Message& message) {
  std::string body;
  wire::write(body, message);
  std::string frame;
  wire::write(frame, body.size());
  return frame + body;
}

// Opened each time: the program may close descriptors that are not its own, and use their numbers again.
bool write_at(const std::string& path, int flags, std::size_t offset, const std::string& bytes) {
  // A write past this limit would end the program with SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes.size() > limit.rlim_cur)
    return false;
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, S_IRUSR | S_IWUSR));
  if (pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)) == std::ssize(bytes))
    return true;
  std::ignore = ftruncate(file.get(), static_cast<off_t>(offset));
  return false;
}

SpoolControl::Mapped map_control(const std::filesystem::path& folder, bool writable) {
  const Descriptor file(open((folder / control_name).c_str(), (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  if (file.get() < 0 || lseek(file.get(), 0, SEEK_END) != sizeof(SpoolControl)) return nullptr;
  void* memory =
      mmap(nullptr, sizeof(SpoolControl), PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, file.get(), 0);
  return SpoolControl::Mapped(memory == MAP_FAILED ? nullptr : static_cast<SpoolControl*>(memory));
}

}  // namespace

std::vector<ThreadList::Entry> ThreadList::take() {
  std::vector<Entry> entries;
  // A slot can be claimed and still empty, for good if its process was killed just then.
  const std::size_t end = added_;
  bool is_settled = true;
  for (std::size_t at = std::max(taken_, end - std::min(end, slots_.size())); at < end; ++at) {
    const Entry entry = slots_.at(at % slots_.size()).exchange({});
    if (entry.pid != 0) entries.push_back(entry);
    is_settled = is_settled && entry.pid != 0;
    if (is_settled) taken_ = at + 1;
  }
  return entries;
}

void SpoolControl::Unmap::operator()(const SpoolControl* control) const {
  munmap(const_cast<SpoolControl*>(control), sizeof *control);
}

SpoolControl::Mapped SpoolControl::map(const std::filesystem::path& folder) {
  return map_control(folder, true);
}

SpoolControl::Viewed SpoolControl::view(const std::filesystem::path& folder) {
  return map_control(folder, false);
}

bool is_attended(const std::filesystem::path& folder) {
  const Descriptor file(open((folder / control_name).c_str(), O_RDONLY | O_CLOEXEC));
  return file.get() < 0 ? errno != ENOENT : flock(file.get(), LOCK_SH | LOCK_NB) != 0;
}

SpoolHead SpoolHead::here() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  SpoolHead head{.pid = getpid(), .program = program_invocation_short_name, .host = host.data()};
  for (const RankVariables& launcher : rank_variables) {
    if (!head.rank.empty()) break;
    head.rank = digits_in(launcher.rank);
    head.world_size = digits_in(launcher.world_size);
  }
  if (!(std::ifstream("/proc/sys/kernel/random/boot_id") >> head.boot)) head.boot = head.host;
  return head;
}

std::string spool_start(const SpoolHead& head) { return std::string(spool_mark) + framed(head); }

std::string spool_frame(const SpoolChunk& chunk) { return framed(chunk); }

SpoolWriter::SpoolWriter(const std::filesystem::path& folder, SpoolControl& control, const SpoolHead& head)
    : control_(&control), path_(folder / (spool_prefix + std::to_string(head.pid) + "-XXXXXX")) {
  const Descriptor file(mkostemp(path_.data(), O_CLOEXEC));
  ++control.unfinished;
  if (file.get() >= 0 && put(spool_start(head))) return;
  ++control.processes_unwritten;
  unlink(path_.c_str());
}

void SpoolWriter::append(const SpoolChunk& chunk) {
  if (control_->is_watched() ? put_for_watcher(chunk) : put(spool_frame(chunk))) {
    control_->ops += std::ssize(chunk.activity.ops);
  } else {
    control_->records_unwritten += chunk.activity.records();
  }
  if (chunk.last) --control_->unfinished;
}

bool SpoolWriter::is_abandoned() const {
  return (access(path_.c_str(), F_OK) != 0 && errno == ENOENT) ||
         (control_->is_watched() && !is_attended(std::filesystem::path(path_).parent_path()));
}

bool SpoolWriter::put(const std::string& bytes) {
  if (!write_at(path_, 0, size_, bytes)) return false;
  size_ += bytes.size();
  if (!control_->is_watched()) control_->bytes += std::ssize(bytes);
  return true;
}

bool SpoolWriter::put_apart(const SpoolChunk& chunk) {
  const std::string bytes = spool_frame(chunk);
  const std::string path = chunk_path(path_, chunks_);
  if (control_->is_full() || !write_at(path, O_CREAT, 0, bytes)) return false;
  control_->bytes += std::ssize(bytes);
  ++chunks_;
  return true;
}

bool SpoolWriter::put_for_watcher(const SpoolChunk& chunk) {
  if (owed_ && put_apart(*owed_)) owed_.reset();
  if (!owed_ && put_apart(chunk)) return true;
  if (!owed_) owed_.emplace();
  const auto keep = [](auto& kept, const auto& lost) {
    constexpr std::size_t most = 1 << 18;
    if (kept.size() < most) kept.insert(kept.end(), lost.begin(), lost.end());
  };
  keep(owed_->devices, chunk.devices);
  keep(owed_->activity.contexts, chunk.activity.contexts);
  keep(owed_->activity.streams, chunk.activity.streams);
  keep(owed_->activity.nodes, chunk.activity.nodes);
  keep(owed_->activity.edges, chunk.activity.edges);
  for (DeviceActivity device : chunk.activity.devices) {
    owed_->activity.names.push_back(chunk.activity.names.at(device.name));
    device.name = static_cast<std::uint32_t>(owed_->activity.names.size() - 1);
    owed_->activity.devices.push_back(device);
  }
  owed_->unwritten += chunk.activity.records();
  return false;
}

}  // namespace gpuwait
