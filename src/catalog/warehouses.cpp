// The ledger decides what is committed, and the state in memory only ever follows it, in the process that commits as in
// any other. A commit waits for the disk once, in the ledger, and its cost does not grow with a table's files.
#include "catalog/warehouses.h"

#include <deque>
#include <set>

#include "catalog/capture.h"
#include "catalog/messages.h"
#include "catalog/publication.h"
#include "delta/log_listing.h"
#include "delta/messages.h"

namespace tarn::catalog {
namespace {

template <typename Read>
TablePointer naming(const TableEntry& entry, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(messages::unreadable_table, entry.full_name(), error.what());
  }
}

}  // namespace

TablePointer TableContent::known() const {
  const std::scoped_lock lock(mutex_);
  return table_;
}

void TableContent::forget_older() {
  const std::scoped_lock lock(loading_);
  older_ = nullptr;
}

ObjectPointer Warehouses::with_content(Object object) const {
  ObjectPointer before = latest_->find(object.id);
  if (before && before->sequence == object.sequence && before->timestamp == object.timestamp) return before;
  if (object.kind == Object::Kind::Table) {
    TablePointer known = before ? before->content->known() : nullptr;
    const auto arriving = arriving_.find(object.id);
    if (arriving != arriving_.end() && arriving->second->snapshot->version() == object.version)
      known = arriving->second;
    object.content = std::make_shared<TableContent>(std::move(known));
  }
  parse_contents(object);
  return std::make_shared<const Object>(std::move(object));
}

std::shared_ptr<const Objects> Warehouses::latest() {
  const std::scoped_lock lock(mutex_);
  std::vector<Object> changes = ledger_.changes_after(latest_->sequence());
  // While the connection was lost, drops may have been forgotten, so everything is read afresh.
  const int64_t term = ledger_.store().reader().term();
  const bool starts_afresh = term != latest_term_;
  if (starts_afresh && latest_->sequence() > 0) changes = ledger_.changes_after(0);
  if (changes.empty() && !starts_afresh) return latest_;
  auto next = starts_afresh ? std::make_shared<Objects>() : std::make_shared<Objects>(*latest_);
  for (Object& object : changes) next->put(with_content(std::move(object)));
  latest_term_ = term;
  std::erase_if(earlier_, [](const auto& state) { return state.expired(); });
  earlier_.push_back(latest_);
  latest_ = std::move(next);
  return latest_;
}

int64_t Warehouses::oldest_in_use() {
  const std::scoped_lock lock(mutex_);
  for (const auto& state : earlier_) {
    if (const auto held = state.lock()) return held->sequence();
  }
  return latest_->sequence();
}

TablePointer Warehouses::open(const Object& table, const TableEntry& entry) {
  TableContent& content = *table.content;
  const auto is_current = [&](const TablePointer& known) {
    return known && known->snapshot->version() == table.version;
  };
  if (TablePointer known = content.known(); is_current(known)) return known;

  const std::scoped_lock loading(content.loading_);
  TablePointer known = content.known();
  if (is_current(known)) return known;
  TablePointer loaded = naming(entry, [&] {
    complete_log(table);
    auto snapshot = known ? known->snapshot->advance() : delta::Snapshot::latest(folders_.place(table));
    if (snapshot->version() != table.version) snapshot = delta::Snapshot::at_version(snapshot->place(), table.version);
    return make_table(entry, snapshot);
  });
  const std::scoped_lock lock(content.mutex_);
  return content.table_ = loaded;
}

TablePointer Warehouses::open_earlier(const Object& table, const TableEntry& entry, int64_t version) {
  if (version == table.version) return open(table, entry);
  TableContent& content = *table.content;
  const std::scoped_lock loading(content.loading_);
  if (!content.older_ || content.older_->snapshot->version() != version) {
    content.older_ = naming(entry, [&] {
      complete_log(table);
      return make_table(entry, delta::Snapshot::at_version(folders_.place(table), version));
    });
  }
  return content.older_;
}

void Warehouses::complete_log(const Object& table) {
  const storage::Place place = folders_.place(table);
  if (table.version < 0 || place.store->has_object(delta::commit_location(place, table.version))) return;
  for (const LogEntry& entry : ledger_.unsettled(table.id)) catalog::publish(place, entry);
}

std::vector<std::string> Warehouses::publish(std::span<const LogEntry> entries) {
  const auto objects = latest();
  std::vector<std::string> locations;
  std::set<std::string> logs;
  for (const LogEntry& entry : entries) {
    ObjectPointer table = objects->find(entry.table);
    if (!table) table = kept_table(*objects, entry.table);
    if (!table) continue;
    const storage::Place place = folders_.place(*table);
    catalog::publish(place, entry);
    if (place.store->is_remote()) continue;
    locations.push_back(delta::commit_location(place, entry.version));
    logs.insert(delta::log_folder(place));
  }
  locations.insert(locations.end(), logs.begin(), logs.end());
  return locations;
}

void Warehouses::commit(std::span<const Object> objects, std::span<const NewVersion> versions, int64_t term,
                        const std::function<void()>& keep_files) {
  const auto before = latest();
  std::vector<LogEntry> entries;
  entries.reserve(versions.size());
  std::deque<StagedEntry> staged;
  for (const auto& [table, text] : versions) {
    const delta::Snapshot& snapshot = *table->snapshot;
    const std::string location = delta::commit_location(snapshot.place(), snapshot.version());
    if (snapshot.store().has_object(location)) {
      ledger_.store().confirm(term);
      throw Error(messages::foreign_commit, table->entry.full_name(), location);
    }
    staged.emplace_back(snapshot.place(), entries.emplace_back(table->entry.id, snapshot.version(), text),
                        ledger_.store().is_shared());
  }

  try {
    record(objects, versions, entries, term);
  } catch (const Error& error) {
    if (error.number == messages::unconfirmed_commit.number) keep_files();
    throw;
  }
  keep_files();

  try {
    for (const StagedEntry& entry : staged) entry.publish();
  } catch (const Error& error) {
    throw Error(messages::unpublished_commit, error.what());
  }
  if (!attempt([&] { update_links(objects, *before); })) attempt([&] { update_links(objects, *before); });
}

void Warehouses::record(std::span<const Object> objects, std::span<const NewVersion> versions,
                        std::span<const LogEntry> entries, int64_t term) {
  const Cleanup arrival([&] {
    const std::scoped_lock lock(mutex_);
    for (const NewVersion& version : versions) arriving_.erase(version.table->entry.id);
  });
  const auto announce = [&] {
    const std::scoped_lock lock(mutex_);
    for (const NewVersion& version : versions) arriving_[version.table->entry.id] = version.table;
  };
  // If the locks are lost with the connection, another server can commit other versions with these numbers.
  if (!ledger_.store().is_shared()) announce();
  ledger_.commit(objects, entries, term);
  announce();
  attempt([&] { latest(); });
}

void Warehouses::update_links(std::span<const Object> objects, const Objects& before) {
  std::vector<const Object*> arrived;
  for (const Object& object : objects) {
    const ObjectPointer old = before.find(object.id);
    if (old && old->name == object.name && old->schema == object.schema && !object.dropped) continue;
    if (old) folders_.hide(*old);
    if (!object.dropped) arrived.push_back(&object);
  }
  for (const Object* object : arrived) folders_.show(*object);
}

int Warehouses::new_id(Object::Kind kind) {
  const bool is_database = kind == Object::Kind::Database;
  const auto next = [&](std::optional<int64_t> last) {
    return last ? *last + 1 : is_database ? first_database_id : first_object_id;
  };
  return static_cast<int>(
      ledger_.update_counter(is_database ? "database" : "object", 0, next, storage::Durability::Cached));
}

}  // namespace tarn::catalog
