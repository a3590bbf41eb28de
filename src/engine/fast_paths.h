#pragma once

#include <cstdint>

namespace tarn::engine {

/// The ways in which the engine gives the same answers sooner. The environment variable TARN_FAST_PATHS_OFF lists those
/// to do without, by their names in lower case, so that answers can be compared.
enum class FastPath : uint8_t {
  /// Resident joins.
  Joins,
  /// Resident grouping.
  Groups,
  /// Resident windows.
  Windows,
  /// Tarn's order of joins, in place of DuckDB's.
  Order,
  /// Scans take over ORs and lists, and what those imply.
  Filters,
  /// EXISTS becomes a join, DISTINCT in an aggregate a grouping, and a bound on ROW_NUMBER a limit.
  Rewrites,
  /// A join's keys filter the scans below it.
  Keys,
};

/// Throws an Error if the variable names something else.
bool is_on(FastPath path);

}  // namespace tarn::engine
