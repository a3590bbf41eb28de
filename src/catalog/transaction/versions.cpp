// Which version of a table a transaction reads.
#include <chrono>

#include "catalog/messages.h"
#include "catalog/open_transaction.h"
#include "delta/history.h"
#include "delta/value_text.h"
#include "delta/write/clock.h"

namespace tarn::catalog {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

/// A table keeps the name that it was read under.
TablePointer under_name(const TableEntry& entry, const TablePointer& table) {
  if (table->entry.name == entry.name && table->entry.schema.name == entry.schema.name) return table;
  Table renamed = *table;
  renamed.entry = entry;
  return std::make_shared<const Table>(std::move(renamed));
}

}  // namespace

TablePointer OpenTransaction::open(const TableEntry& entry, std::optional<int64_t> as_of) {
  if (as_of && entry.database != temporary_database)
    return pinned(open_earlier(entry, {PointInHistory::Kind::Timestamp, *as_of}));
  if (!pins_) seen_.erase(entry.id);
  return current(entry);
}

TablePointer OpenTransaction::current(const TableEntry& entry) {
  if (source_of(entry.database) != entry.database) return open_committed(entry);
  Draft* draft = journal().draft(entry.id);
  if (draft != nullptr) return under_name(entry, draft->current());
  const bool is_in_lakehouse = entry.id < Warehouses::first_object_id;
  if (is_in_lakehouse) pinned_.prepare(Pins::readers_of(entry));
  TablePointer table = open_committed(entry);
  if (!visit_.is_upkeep) services_.caretaker.notice(*table);
  return is_in_lakehouse ? pinned(std::move(table)) : table;
}

TablePointer OpenTransaction::open_committed(const TableEntry& entry) {
  if (const ObjectPointer table = object_of(entry)) return under_name(entry, services_.warehouses.open(*table, entry));
  if (const Draft* draft = journal().draft(entry.id)) return draft->base();
  const auto& change = journal().folder_change();
  if (change && change->to && change->to->id == entry.id) return under_name(entry, open_committed(change->from));
  if (const auto seen = seen_.find(entry.id); seen != seen_.end()) return seen->second;
  TablePointer table = remote_.find(entry.database, entry.schema.name, entry.name);
  if (!table || table->entry.id != entry.id) table = services_.lakehouses.cache().open(entry, std::nullopt);
  return seen_.emplace(entry.id, std::move(table)).first->second;
}

TablePointer OpenTransaction::open_earlier(const TableEntry& entry, PointInHistory point) {
  const bool is_time = point.kind == PointInHistory::Kind::Timestamp;
  const ObjectPointer table = object_of(entry);
  if (!table && is_time) return services_.lakehouses.cache().open(entry, point.value);

  const int64_t newest = table ? table->version : open_committed(entry)->snapshot->version();
  if (!is_time && (point.value < 0 || point.value > newest)) {
    throw Error(messages::no_such_version, entry.full_name(), point.value, newest);
  }
  if (!table)
    return make_table(entry, delta::Snapshot::at_version(services_.stores.locate(entry.location), point.value));

  const int days = database_of(entry).retention_days.value();
  const int64_t cutoff = delta::now_in_milliseconds() - milliseconds(std::chrono::days(days)).count();
  const int64_t time = std::chrono::floor<milliseconds>(microseconds(point.value)).count();
  Ledger& ledger = services_.ledger;
  if (is_time ? time < cutoff : point.value < ledger.version_at(table->id, cutoff)) {
    throw Error(messages::beyond_retention, entry.full_name(), days);
  }
  const std::optional<int64_t> version = is_time ? ledger.version_at(table->id, time) : point.value;
  if (!version) throw Error(messages::before_creation, entry.full_name(), delta::format_timestamp(time, 3));
  return under_name(entry, services_.warehouses.open_earlier(*table, entry, std::min(*version, newest)));
}

std::vector<HistoryEntry> OpenTransaction::history(const TableEntry& entry, std::optional<int64_t> limit) {
  std::vector<HistoryEntry> found;
  const TablePointer table = open_committed(entry);
  if (entry.database == temporary_database || table->snapshot->version() < 0) return found;
  if (const ObjectPointer object = object_of(entry)) services_.warehouses.complete_log(*object);
  for (delta::CommitRecord& record : delta::read_history(*table->snapshot, limit)) {
    found.push_back({record.version, record.timestamp, std::move(record.user), std::move(record.operation),
                     std::move(record.parameters), std::move(record.metrics), std::move(record.engine),
                     record.read_version, record.is_blind_append});
  }
  return found;
}

Dates OpenTransaction::dates(const ObjectName& name) {
  const auto microseconds = [](int64_t milliseconds) {
    const bool is_known = milliseconds > 0 && milliseconds <= INT64_MAX / 1000;
    return is_known ? std::optional(milliseconds * 1000) : std::nullopt;
  };
  const Objects& objects = name.database.source ? objects_of(name.database.name) : journal().objects();
  if (const ObjectPointer object = objects.find(name.database.name, name.schema, name.name)) {
    return {microseconds(object->created), microseconds(object->timestamp)};
  }
  if (name.database.kind != Database::Kind::Lakehouse || name.name.empty()) return {};
  const std::optional<TableEntry> entry = find_table(name.database, name.schema, name.name);
  if (!entry) return {};
  const std::vector<HistoryEntry> last = history(*entry, 1);
  return {microseconds(open(*entry, std::nullopt)->snapshot->metadata().created_time.value_or(0)),
          last.empty() ? std::nullopt : std::optional(last.front().timestamp)};
}

}  // namespace tarn::catalog
