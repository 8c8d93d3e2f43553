#include "analysis/host/stack_index.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace gpuwait {
namespace {

// Deeper sites are recursion, and tell no more.
constexpr std::uint32_t deepest_site = 64;

struct Vote {
  StackId stack{};
  Maybe<CodeId> callee;
  const ThreadSample* sample = nullptr;

  // A thread that sleeps has one sample for many looks.
  [[nodiscard]] std::int64_t weight() const {
    return 1 + sample->seen.length() / std::chrono::milliseconds(1);
  }
};

// Keeps the votes with the most common key, and returns their share.
double keep_most_common(std::vector<Vote>& votes, const auto& key_of) {
  if (votes.size() == 1) return 1;
  std::map<decltype(key_of(votes[0])), std::int64_t> weights;
  std::int64_t all = 0;
  for (const Vote& vote : votes) {
    weights[key_of(vote)] += vote.weight();
    all += vote.weight();
  }
  const auto most = *std::ranges::max_element(weights, {}, [](const auto& each) { return each.second; });
  std::erase_if(votes, [&](const Vote& vote) { return key_of(vote) != most.first; });
  return static_cast<double>(most.second) / static_cast<double>(all);
}

bool has_majority(const std::vector<Vote>& votes, const auto& holds) {
  std::int64_t lead = 0;
  for (const Vote& vote : votes) lead += holds(vote) ? vote.weight() : -vote.weight();
  return lead > 0;
}

}  // namespace

StackIndex::StackIndex(const Trace& trace) : trace_(&trace) {
  struct CodeFacts {
    Author author;
    const KnownFunction* known;
    bool tells;
    bool is_launch_stub;
  };
  std::vector<CodeFacts> lines;
  for (const CodeLine& code : trace.code) {
    const std::string& file = trace.names[code.file];
    const std::string& function = trace.names[code.function];
    lines.push_back({author_of(trace, code), code.module ? nullptr : known_function(file, function),
                     !function.empty() && !is_wrapper(file), function.starts_with("__device_stub__")});
  }
  for (const Stack& stack : trace.stacks) {
    const StackId id = trace.stacks.id_of(stack);
    const CodeFacts& own = lines[index_of(stack.code)];
    Facts facts = stack.caller ? of(*stack.caller) : Facts{.site = id};
    // nvcc writes a function with the kernel's name and line, whose only work is to call this one.
    if (own.is_launch_stub && facts.site == stack.caller && trace.stacks[facts.site].caller) {
      const CodeId kernel = trace.stacks[facts.site].code;
      facts = of(*trace.stacks[facts.site].caller);
      facts.callee = facts.innermost = kernel;
    }
    if (own.author > facts.author || (own.author == facts.author && own.author == Author::runtime)) {
      std::tie(facts.author, facts.site, facts.depth, facts.callee) =
          std::tuple(own.author, id, 0, std::nullopt);
    } else if (own.author == facts.author && facts.depth < deepest_site) {
      std::tie(facts.site, facts.depth, facts.callee) = std::tuple(id, facts.depth + 1, std::nullopt);
    } else if (!facts.callee && own.tells) {
      facts.callee = stack.code;
    }
    // In native code, what lies under a library's entry point is its own affair.
    if (own.tells && (!trace.code[stack.code].module || facts.site == id || facts.callee == stack.code))
      facts.innermost = stack.code;
    if (facts.known == nullptr && own.known != nullptr)
      std::tie(facts.known, facts.known_at) = std::pair(own.known, id);
    facts.tunes = facts.tunes || (own.known != nullptr && own.known->tunes);
    facts_.push_back(facts);
  }
}

std::optional<Reason> StackIndex::reason_of(const ThreadSample& sample) const {
  const KnownFunction* inside = sample.stack ? of(*sample.stack).known : nullptr;
  // A compiler causes the collections that happen in it.
  if (inside != nullptr && inside->reason != Reason::gil &&
      (inside->reason == Reason::compile || !sample.collects))
    return inside->reason;
  if (sample.collects) return Reason::gc;
  if (sample.state == ThreadState::on_gil) return Reason::gil;
  const bool is_asleep = sample.state != ThreadState::running && sample.state != ThreadState::unknown;
  return is_asleep ? std::optional(Reason::blocked) : std::nullopt;
}

StackId StackIndex::site_at(StackId stack, std::size_t depth) const {
  StackId site = of(stack).site;
  while (of(site).depth > depth) site = of(*trace_->stacks[site].caller).site;
  return site;
}

Place StackIndex::place_of(Samples samples, Reason reason) const {
  std::vector<Vote> votes;
  for (const ThreadSample* sample : samples) {
    const bool blames_holder =
        sample->state == ThreadState::on_gil && (reason == Reason::gil || reason == Reason::gc);
    const Maybe<StackId> stack = blames_holder ? sample->holder_stack : sample->stack;
    if (!stack) continue;
    const Facts& facts = of(*stack);
    const Stack* stating =
        facts.known != nullptr && facts.known->reason == reason ? &trace_->stacks[*facts.known_at] : nullptr;
    // The site lies around what states the reason.
    if (stating != nullptr && stating->caller) {
      votes.push_back({*stating->caller, stating->code, sample});
    } else {
      votes.push_back({*stack, facts.callee, sample});
    }
  }
  Place place;
  const ThreadSample* chosen = samples.empty() ? nullptr : samples.front();
  if (!votes.empty()) {
    std::size_t depth = 0;
    const auto site = [&](const Vote& vote) { return site_at(vote.stack, depth); };
    const auto is_deeper = [&](const Vote& vote) { return of(vote.stack).depth > depth; };
    while (keep_most_common(votes, site) > 2.0 / 3 && has_majority(votes, is_deeper)) ++depth;
    const auto callee = [&](const Vote& vote) {
      return is_deeper(vote) ? trace_->stacks[site_at(vote.stack, depth + 1)].code : vote.callee;
    };
    keep_most_common(votes, callee);
    const Vote& vote = votes[votes.size() / 2];
    if (of(vote.stack).author != Author::runtime) place.line = trace_->stacks[site(vote)].code;
    place.callee = callee(vote);
    if (!place.line && !place.callee && !trace_->code[trace_->stacks[vote.stack].code].module)
      place.callee = of(vote.stack).innermost;
    place.innermost = of(vote.stack).innermost;
    chosen = vote.sample;
  }
  if (reason == Reason::blocked && chosen != nullptr)
    std::tie(place.what, place.sleep) = std::tie(chosen->system_call, chosen->state);
  return place;
}

void StackIndex::add_changes(Samples samples, std::vector<Time>& changes, std::size_t depth) const {
  const auto site = [&](const ThreadSample* sample) {
    return sample->stack ? site_at(*sample->stack, depth) : Maybe<StackId>();
  };
  std::vector<Samples> runs;
  std::set<Maybe<StackId>> left;
  for (auto first = samples.begin(); first != samples.end();) {
    if (!left.insert(site(*first)).second) return;  // a loop: the function that holds it is one place
    const auto end = std::find_if(first, samples.end(),
                                  [&](const ThreadSample* each) { return site(each) != site(*first); });
    runs.emplace_back(first, end);
    first = end;
  }
  const ThreadSample* before = nullptr;
  for (const Samples run : runs) {
    if (before != nullptr)
      changes.push_back(before->seen.end + (run.front()->seen.start - before->seen.end) / 2);
    before = run.back();
    if (std::ranges::any_of(
            run, [&](const ThreadSample* each) { return each->stack && of(*each->stack).depth > depth; }))
      add_changes(run, changes, depth + 1);
  }
}

}  // namespace gpuwait
