// A snapshot keeps only a version for each table. All else that it shows is its source's as that is now, so a table
// never outlives its permissions, masks and filters.
#include <chrono>

#include "catalog/capture.h"
#include "catalog/messages.h"
#include "catalog/open_transaction.h"
#include "delta/upkeep/garbage.h"
#include "delta/value_text.h"
#include "delta/write/clock.h"
#include "delta/write/messages.h"
#include "storage/parallel.h"

namespace tarn::catalog {
namespace {

void require_files(const delta::Snapshot& table) {
  delta::Locations needed;
  delta::add_locations(table, needed);
  const std::vector<std::string> locations(needed.begin(), needed.end());
  storage::overlap(table.store(), locations.size(), [&](size_t index) {
    if (!table.store().has_object(locations[index]))
      throw Error(messages::file_gone, table.version(), locations[index]);
  });
}

}  // namespace

std::string_view OpenTransaction::source_of(std::string_view database) {
  const Objects& objects = journal().objects();
  const ObjectPointer snapshot = objects.find(database);
  const ObjectPointer source = snapshot && snapshot->is_snapshot() ? objects.find(snapshot->target) : nullptr;
  return source ? source->database : database;
}

ObjectPointer OpenTransaction::capturable(const Database& warehouse) {
  if (warehouse.kind != Database::Kind::Warehouse || warehouse.source) {
    throw Error(messages::not_capturable, warehouse.name, "it is not a warehouse");
  }
  check_change(warehouse);
  ObjectPointer committed = journal().base().find(warehouse.id);
  if (!committed) throw Error(messages::not_capturable, warehouse.name, "it has not been committed yet");
  return committed;
}

Capture OpenTransaction::capture_of(const Database& warehouse, std::optional<int64_t> as_of) {
  using namespace std::chrono;
  const ObjectPointer committed = capturable(warehouse);
  Capture capture{.time = std::max(began_, journal().base().timestamp())};
  if (as_of) {
    const int64_t time = floor<milliseconds>(microseconds(*as_of)).count();
    const int64_t cutoff = delta::now_in_milliseconds() - milliseconds(days(committed->retention_days)).count();
    const int64_t earliest = std::max(cutoff, committed->created);
    if (time < earliest || time > capture.time) {
      throw Error(messages::snapshot_time_out_of_range, warehouse.name, delta::format_timestamp(earliest, 3),
                  delta::format_timestamp(capture.time, 3));
    }
    capture.time = time;
  }
  for (const ObjectPointer& table : journal().base().in(warehouse.name)) {
    if (table->kind != Object::Kind::Table) continue;
    const std::optional<int64_t> then = as_of ? services_.ledger.version_at(table->id, capture.time) : table->version;
    if (!then) continue;
    const int64_t version = capture.versions[table->id] = std::min(*then, table->version);
    if (version == table->version) continue;
    // The transaction's own pin covers only the latest version.
    const TableEntry entry = entry_of(*table);
    pinned_.hold(Pins::readers_of(entry), version);
    wait_for_vacuum(entry);
    require_files(*services_.warehouses.open_earlier(*table, entry, version)->snapshot);
  }
  return capture;
}

void OpenTransaction::create_snapshot(const std::string& name, const Database& source, std::optional<int64_t> as_of) {
  Capture capture = capture_of(source, as_of);
  claim_database_name(name);
  Object snapshot{.id = services_.warehouses.new_id(Object::Kind::Database),
                  .kind = Object::Kind::Database,
                  .database = name,
                  .definition = source.collation.name(),
                  .target = source.id};
  set_capture(snapshot, std::move(capture));
  journal().put(std::move(snapshot));
}

void OpenTransaction::move_snapshot(const Database& snapshot, std::optional<int64_t> as_of) {
  if (!snapshot.source) throw Error(messages::not_a_snapshot, snapshot.name);
  Object moved = *journal().objects().find(snapshot.id);
  set_capture(moved, capture_of(database_named(snapshot.source->name), as_of));
  journal().put(std::move(moved));
}

}  // namespace tarn::catalog
