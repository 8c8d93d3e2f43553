#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "probes/launch_shape.hpp"
#include "scenarios/load/loaders.hpp"
#include "scenarios/scenario.hpp"

namespace gpuwait {
namespace {

constexpr std::int64_t most_blocks = std::numeric_limits<std::int32_t>::max();

Dimensions load_dimensions(const Field& field, const std::array<std::int64_t, 3>& most,
                           std::int64_t most_in_all) {
  const std::vector<Field> sizes = field.list();
  if (sizes.empty() || sizes.size() > 3) field.fail("must be a number, or a list [x, y, z]");
  Dimensions dimensions{1, 1, 1};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    dimensions.at(i) = static_cast<std::uint32_t>(sizes[i].integer(1, most.at(i)));
  }
  if (volume(dimensions) > most_in_all) {
    field.fail(
        fmt::format("comes to {}, and the most is {}. A list here is [x, y, z]; to sweep, use [params]",
                    volume(dimensions), most_in_all));
  }
  return dimensions;
}

GridSize load_grid(const Field& field) {
  const std::optional<Quantity> size = field.node().is_array() ? Quantity{} : field.quantity();
  if (size && size->unit.empty()) {
    return {.blocks = load_dimensions(field, {most_blocks, 65535, 65535}, most_blocks)};
  }
  if (size && size->number > 1e6) field.fail("is too many; the most is 1,000,000 waves or per sm");
  if (size && size->number > 0) {
    if (size->unit == "waves" || size->unit == "wave") {
      return {.unit = GridSize::Unit::waves, .factor = size->number};
    }
    if (size->unit == "per-sm" || size->unit == "/sm") {
      return {.unit = GridSize::Unit::per_sm, .factor = size->number};
    }
  }
  field.fail(R"(is not a number of blocks; write 64, "4 waves", "1 per sm" or [8, 8, 1])");
}

// One time, or the nth of `count` that rise by equal factors through { from, to }, in a seeded order.
Nanos load_time(const Field& field, int n, int count, std::uint64_t seed) {
  if (!field.node().is_table()) return field.time();
  const FieldTable range = field.section();
  range.allow({"from", "to"});
  const auto from = static_cast<double>(range.require("from", "\"10us\"").positive_time().count());
  const auto to = static_cast<double>(range.require("to", "\"1ms\"").positive_time().count());
  if (count < 2) field.fail("is a range with nothing to spread over; add repeat or items of 2 or more");
  // A stride near the golden ratio of `count`, and coprime to it, visits each time once in a mixed order.
  auto stride = static_cast<std::uint64_t>(0.618 * count);
  while (std::gcd(stride, count) != 1) ++stride;
  const std::uint64_t rank = ((seed % count) + (n * stride)) % count;
  return Nanos(std::llround(from * std::pow(to / from, static_cast<double>(rank) / (count - 1))));
}

template <class T>
Argument scalar(T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  return {.bits = std::bit_cast<Bits>(value), .size = sizeof(T)};
}

template <class T>
Argument whole_number(const Field& field) {
  constexpr auto most = std::min<std::uint64_t>(std::numeric_limits<T>::max(), INT64_MAX);
  return scalar(static_cast<T>(field.integer(std::numeric_limits<T>::min(), most)));
}

Argument load_argument(const Field& element) {
  if (!element.node().is_table() || element.section().fields().size() != 1) {
    element.fail(R"(needs a type; write { buffer = "1MiB" }, { i32 = 5 } or { f32 = 0.5 })");
  }
  element.section().allow({"buffer", "i32", "u32", "i64", "u64", "f32", "f64"});
  const Field field = element.section().fields().front();
  if (field.key() == "buffer") return {.buffer = field.bytes(1, limit::bytes)};
  if (field.key() == "i32") return whole_number<std::int32_t>(field);
  if (field.key() == "u32") return whole_number<std::uint32_t>(field);
  if (field.key() == "i64") return whole_number<std::int64_t>(field);
  if (field.key() == "u64") return whole_number<std::uint64_t>(field);
  const std::optional<Quantity> real = field.quantity();
  if (!real || !real->unit.empty()) field.fail("must be a number");
  if (field.key() == "f64") return scalar(real->number);
  if (std::abs(real->number) > std::numeric_limits<float>::max())
    field.fail("is too large for a float; use f64");
  return scalar(static_cast<float>(real->number));
}

KernelKind load_kind(const FieldTable& step) {
  if (step.has("file")) return KernelKind::user;
  return step.require("kernel", "\"spin\"")
      .choice<KernelKind>({{"spin", KernelKind::spin},
                           {"compute", KernelKind::compute},
                           {"memory", KernelKind::memory},
                           {"empty", KernelKind::empty},
                           {"fused", KernelKind::fused},
                           {"persistent", KernelKind::persistent}},
                          " (a kernel of your own needs file)");
}

std::vector<std::string> keys_of(KernelKind kind, std::vector<std::string> keys) {
  keys.insert(keys.end(), {"kernel", "blocks", "threads", "leave_sms"});
  if (kind != KernelKind::persistent) {
    keys.insert(keys.end(), {"shared_memory", "carveout", "fill_sm", "cooperative", "cluster", "cold"});
    keys.emplace_back(kind == KernelKind::user ? "file" : "registers");
  }
  if (kind == KernelKind::spin) keys.insert(keys.end(), {"block_time", "kernel_time", "stagger"});
  if (kind == KernelKind::compute) keys.emplace_back("iterations");
  if (kind == KernelKind::memory) keys.emplace_back("size");
  if (kind == KernelKind::fused || kind == KernelKind::persistent)
    keys.insert(keys.end(), {"items", "item_time"});
  if (kind == KernelKind::user) keys.emplace_back("args");
  return keys;
}

void load_shape(const FieldTable& step, KernelStep& kernel) {
  if (const auto blocks = step.find("blocks")) kernel.grid = load_grid(*blocks);
  if (const auto total = step.find("kernel_time")) {
    if (step.has("blocks")) total->fail("also sets the number of blocks; keep either it or blocks");
    if (kernel.block_time == Nanos::zero()) total->fail("needs a block_time above zero");
    const Nanos::rep waves = (total->positive_time() + kernel.block_time / 2) / kernel.block_time;
    kernel.grid = {.unit = GridSize::Unit::waves,
                   .factor = static_cast<double>(std::max<Nanos::rep>(waves, 1))};
  }
  if (const auto leave = step.find("leave_sms")) {
    kernel.grid.leave_sms = leave->count(0, 10'000);
    if (kernel.grid.unit == GridSize::Unit::blocks) leave->fail(R"(needs blocks in "waves" or "per sm")");
  }
  kernel.block = {128, 1, 1};
  if (const auto threads = step.find("threads"))
    kernel.block = load_dimensions(*threads, {1024, 1024, 64}, 1024);
  if (const auto registers = step.find("registers")) {
    kernel.registers = registers->choice<int>({{"32", 32}, {"64", 64}, {"128", 128}, {"255", 255}});
  }
  if (const auto shared = step.find("shared_memory"))
    kernel.shared_memory = static_cast<int>(shared->bytes(0, 1 << 20));
  if (const auto carveout = step.find("carveout"); carveout && !carveout->is_word("default")) {
    kernel.carveout_percent = carveout->percent(0);
  }
  if (const auto fill = step.find("fill_sm")) {
    kernel.fill_sm = fill->flag();
    if (kernel.fill_sm && kernel.shared_memory > 0)
      fill->fail("takes all shared memory; remove shared_memory");
  }
  if (const auto cooperative = step.find("cooperative")) kernel.cooperative = cooperative->flag();
  if (const auto cluster = step.find("cluster")) kernel.cluster = load_dimensions(*cluster, {8, 8, 8}, 8);
  if (kernel.cluster == Dimensions{1, 1, 1}) kernel.cluster.reset();
  for (std::size_t i = 0; i < 3 && kernel.cluster && kernel.grid.unit == GridSize::Unit::blocks; ++i) {
    if (kernel.grid.blocks.at(i) % kernel.cluster->at(i) != 0)
      step.fail("blocks must be a multiple of cluster in each dimension");
  }
  if (const auto cold = step.find("cold")) kernel.cold = cold->flag();
}

void load_work(const FieldTable& step, const KernelSurroundings& around, KernelStep& kernel) {
  if (kernel.kind == KernelKind::spin) {
    kernel.block_time = load_time(step.require("block_time", "\"100us\""), around.repetition,
                                  around.repetitions, around.seed);
    if (const auto stagger = step.find("stagger")) {
      kernel.stagger = stagger->time();
      if (kernel.stagger > kernel.block_time) stagger->fail("may not exceed block_time");
    }
  } else if (kernel.kind == KernelKind::compute) {
    kernel.amount = step.require("iterations", "10000").integer(1, std::int64_t{1} << 36);
  } else if (kernel.kind == KernelKind::memory) {
    kernel.amount = step.require("size", "\"256MiB\"").bytes(16, std::int64_t{1} << 35);
  } else if (kernel.kind == KernelKind::fused || kernel.kind == KernelKind::persistent) {
    const std::optional<Field> items = step.find("items");
    const int count = items ? items->count(1, limit::items) : 1;
    const Field time = step.require("item_time", "\"100us\"");
    kernel.item_times.assign(count, load_time(time, 0, count, around.seed));
    if (!time.node().is_table()) return;
    for (int i = 1; i < count; ++i) kernel.item_times[i] = load_time(time, i, count, around.seed);
  }
}

void load_user_kernel(const FieldTable& step, const KernelSurroundings& around, KernelStep& kernel) {
  kernel.symbol = step.require("kernel", "\"my_kernel\"").text();
  const Field file = step.require("file", "\"kernels.cubin\"");
  kernel.file = around.folder / file.text();
  if (std::error_code error; !std::filesystem::is_regular_file(kernel.file, error)) {
    file.fail(fmt::format("is not a file; a relative path starts from the scenario's folder, which gives {}",
                          kernel.file.string()));
  }
  if (const auto arguments = step.find("args")) {
    for (const Field& argument : arguments->list()) kernel.arguments.push_back(load_argument(argument));
  }
}

}  // namespace

KernelStep load_kernel_step(const FieldTable& step, std::vector<std::string> other_keys,
                            const KernelSurroundings& around) {
  KernelStep kernel{.kind = load_kind(step)};
  step.allow(keys_of(kernel.kind, std::move(other_keys)));
  load_work(step, around, kernel);
  load_shape(step, kernel);
  if (kernel.kind == KernelKind::user) {
    load_user_kernel(step, around, kernel);
  } else if (kernel.kind == KernelKind::persistent) {
    kernel.symbol = "gpuwait_queue";
    kernel.registers = work_queue_registers;
  } else {
    kernel.symbol = "gpuwait_" + plain_word(step.require("kernel", "").text());
    if (kernel.registers != 32) kernel.symbol += fmt::format("_r{}", kernel.registers);
  }
  return kernel;
}

}  // namespace gpuwait
