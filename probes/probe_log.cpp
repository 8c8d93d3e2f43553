#include "probes/probe_log.hpp"

#include <algorithm>

namespace gpuwait {
namespace {

template <class Record>
std::vector<Record> download(const Record* from, std::size_t count) {
  std::vector<Record> records(count);
  if (count > 0) {
    check(cudaMemcpy(records.data(), from, count * sizeof(Record), cudaMemcpyDeviceToHost),
          "reading the probes' records");
  }
  return records;
}

}  // namespace

ProbeLog::ProbeLog(const LogSize& size, Nanos deadline)
    : size_(size),
      deadline_(deadline),
      headers_(make_device_memory<LogHeader>(2)),
      ops_(make_device_memory<OpRecord>((std::size_t{size.jobs} * size.ops_per_job) + 1)),
      gaps_(make_device_memory<GapRecord>(size.gaps)),
      blocks_(make_device_memory<BlockRecord>(std::size_t{size.block_slots} * size.blocks_per_job)),
      arrivals_(make_device_memory<u64>(size.ops_per_job)) {}

ProbeArgs ProbeLog::args(const ProbeSite& site, u32 job, u32 block_slot) const {
  const std::size_t first_block = (std::size_t{block_slot} * size_.blocks_per_job) + site.first_block;
  return {
      .header = headers_.get(),
      .ops = ops_.get(),
      .gaps = gaps_.get(),
      .blocks = block_slot < size_.block_slots ? blocks_.get() + first_block : nullptr,
      .op = (job * size_.ops_per_job) + site.op,
      .gap_capacity = size_.gaps,
      .silence = static_cast<u32>(site.silence.count()),
      // All blocks of an op write their heartbeats to one address, which can take a few hundred million a
      // second.
      .beat = std::max(2000U, 20 * site.resident_blocks),
      .deadline = static_cast<u64>(deadline_.count()),
  };
}

ProbeArgs ProbeLog::graph_args(const ProbeSite& site) const {
  ProbeArgs first = args(site, 0, 0);
  first.arrivals = arrivals_.get() + site.op;
  first.ops_per_job = size_.ops_per_job;
  first.blocks_per_job = size_.blocks_per_job;
  first.block_slots = size_.block_slots;
  return first;
}

ProbeArgs ProbeLog::rehearsal_args() const {
  ProbeArgs spare = args({}, size_.jobs, size_.block_slots);
  spare.header = headers_.get() + 1;
  spare.gap_capacity = 0;
  return spare;
}

void ProbeLog::stop() const {
  // The flag is set by a copy on a new stream, which neither needs an SM nor queues behind any kernel.
  cudaStream_t stream = nullptr;
  if (cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess) return;
  const OwnedStream owner(stream);
  static const u32 stop = 1;
  cudaMemcpyAsync(&headers_->stop, &stop, sizeof stop, cudaMemcpyHostToDevice, stream);
}

std::vector<OpRecord> ProbeLog::read_ops(u32 jobs) const {
  return download(ops_.get(), std::size_t{jobs} * size_.ops_per_job);
}

std::vector<GapRecord> ProbeLog::read_gaps() const {
  return download(gaps_.get(), std::min(download(headers_.get(), 1).front().gaps, size_.gaps));
}

u32 ProbeLog::gaps_dropped() const {
  return std::max(download(headers_.get(), 1).front().gaps, size_.gaps) - size_.gaps;
}

std::vector<BlockRecord> ProbeLog::read_blocks(u32 block_slot) const {
  return download(blocks_.get() + (std::size_t{block_slot} * size_.blocks_per_job), size_.blocks_per_job);
}

}  // namespace gpuwait
