#pragma once

#include <span>

#include "catalog/workspace.h"
#include "delta/write/definition.h"

// What T-SQL declares and Delta has no words for is kept in the Delta table itself, in the metadata of its fields and
// in properties that start with `tarn.`. So it follows the table through time travel, clones and restores.
namespace tarn::catalog {

using TablePointer = std::shared_ptr<const Table>;

inline constexpr std::string_view own_property_prefix = "tarn.";

TablePointer make_table(const TableEntry& entry, std::shared_ptr<const delta::Snapshot> snapshot);
/// The same for another state of `table`. It reads the declarations again only if they may differ.
TablePointer with_snapshot(const Table& table, std::shared_ptr<const delta::Snapshot> snapshot);

void declare_type(delta::Definition& definition, size_t column, const SqlType& type);
void declare_identity(delta::Definition& definition, size_t column, const Identity& identity);
void declare_computation(delta::Definition& definition, size_t column, const Computation& computation);
void declare_constraints(delta::Definition& definition, std::span<const Constraint> constraints);

/// The name of the counter that a table's identities come from.
std::string identity_counter(const Table& table);
/// Gives the table a counter that has not been used. The old one is there to go back to.
void restart_identity(delta::Definition& definition, std::optional<int64_t> first = std::nullopt);
/// The value that an unused counter gives first: the seed, unless the counter was started with another.
int64_t first_identity(const Table& table, const Identity& identity);

}  // namespace tarn::catalog
