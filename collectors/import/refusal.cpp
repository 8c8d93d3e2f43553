#include "collectors/import/refusal.hpp"

#include <SQLiteCpp/Exception.h>
#include <fmt/format.h>

#include <new>
#include <system_error>

#include "text/error.hpp"
#include "trace/invariants.hpp"

namespace gpuwait::importing {

void check_size(std::uint64_t size, std::uint64_t limit) {
  if (size <= limit) return;
  throw Refusal(fmt::format(
      "it holds more than {} GiB, the most that gpuwait reads in this form; record a shorter stretch",
      (limit + 1) >> 30));
}

void refuse_truncated(std::uint64_t size) {
  throw Refusal(fmt::format("the file is truncated after {} bytes; copy or record it again", size));
}

void rethrow_about(const std::string& name) {
  const auto damage = [](const std::exception& cause) {
    return fmt::format("the file is damaged ({}); copy or record it again", cause.what());
  };
  try {
    throw;
  } catch (const Refusal& cause) {
    refuse(name, cause.what());
  } catch (const Defect& defect) {
    refuse(name, damage(defect));
  } catch (const SQLite::Exception& error) {
    refuse(name, damage(error));
  } catch (const std::system_error& error) {
    refuse(name, error.code().message());
  } catch (const std::bad_alloc&) {
    refuse(name, "there is not enough memory to read it; record a shorter stretch");
  }
}

}  // namespace gpuwait::importing
