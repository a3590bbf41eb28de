// An identity counter is outside transactions, so they never wait or conflict for it, and a rollback leaves a gap.
#include "catalog/messages.h"
#include "catalog/open_transaction.h"

namespace tarn::catalog {
namespace {

std::optional<size_t> identity_position(const Table& table) {
  const auto found =
      std::ranges::find_if(table.columns, [](const Column& column) { return column.identity.has_value(); });
  if (found == table.columns.end()) return std::nullopt;
  return found - table.columns.begin();
}

const Column& identity_column(const Table& table) { return table.columns[identity_position(table).value()]; }

int64_t narrow(Int128 value, const Table& table) {
  if (value < INT64_MIN || value > INT64_MAX) {
    throw Error(messages::identities_exhausted, type_name(identity_column(table).declared_type().id));
  }
  return static_cast<int64_t>(value);
}

Identity progression(const Table& table) {
  const Identity& declared = identity_column(table).identity.value();
  return {first_identity(table, declared), declared.step};
}

/// A table that was copied from another workspace has values and no counter.
std::optional<int64_t> last_in_files(const Table& table) {
  const delta::ColumnStatistics& statistics = table.snapshot->statistics(identity_position(table).value());
  const auto* last = std::get_if<Int128>(identity_column(table).identity->step > 0 ? &statistics.max : &statistics.min);
  return statistics.may_have_value && last != nullptr ? std::optional(narrow(*last, table)) : std::nullopt;
}

}  // namespace

int64_t OpenTransaction::update_identity(const Table& table, const CounterUpdate& update) {
  const std::string counter = identity_counter(table);
  if (table.entry.database == temporary_database) {
    const auto found = visit_.identities.find(counter);
    const int64_t last = update(found == visit_.identities.end() ? std::nullopt : std::optional(found->second));
    return visit_.identities[counter] = last;
  }
  // The commit of a warehouse's rows takes the counter to the disk with it.
  if (object_of(table.entry)) {
    return services_.ledger.update_counter(counter, table.entry.id, update, storage::Durability::Cached);
  }
  return services_.ledger.update_counter(
      counter, 0, [&](std::optional<int64_t> last) { return update(last ? last : last_in_files(table)); },
      storage::Durability::Synced);
}

int64_t OpenTransaction::reserve_identities(const Table& table, int64_t count) {
  const auto [seed, step] = progression(table);
  int64_t first = seed;
  if (count == 0) return first;
  update_identity(table, [&](std::optional<int64_t> last) {
    if (last) first = narrow(Int128{*last} + step, table);
    return narrow(first + Int128{count - 1} * step, table);
  });
  return first;
}

std::optional<int64_t> OpenTransaction::last_identity(const Table& table) {
  const std::string counter = identity_counter(table);
  if (table.entry.database == temporary_database) {
    const auto found = visit_.identities.find(counter);
    return found == visit_.identities.end() ? std::nullopt : std::optional(found->second);
  }
  const std::optional<int64_t> last = services_.ledger.counter(counter);
  return last ? last : last_in_files(table);
}

void OpenTransaction::pass_identity(const Table& table, int64_t value) {
  const auto [seed, step] = progression(table);
  update_identity(table, [&](std::optional<int64_t> last) {
    // A value before the seed changes nothing.
    if (!last && (step > 0 ? value < seed : value > seed)) return narrow(Int128{seed} - step, table);
    return step > 0 ? std::max(last.value_or(value), value) : std::min(last.value_or(value), value);
  });
}

void OpenTransaction::copy_identity(const Table& from, const Table& to) {
  if (!identity_position(from)) return;
  if (const std::optional<int64_t> last = last_identity(from)) pass_identity(to, *last);
}

}  // namespace tarn::catalog
