// A commit syncs its files, locks its tables, moves its changes onto what others have committed, lets the session
// check its keys there, and records the result: in the ledger, or for a lakehouse's table in its own log.
#include <deque>

#include "catalog/messages.h"
#include "catalog/open_transaction.h"
#include "catalog/publication.h"
#include "catalog/upkeep/table_upkeep.h"
#include "delta/log_listing.h"
#include "delta/upkeep/moved_rows.h"
#include "delta/write/clock.h"
#include "delta/write/random_uuid.h"
#include "storage/messages.h"
#include "storage/parallel.h"

namespace tarn::catalog {
namespace {

/// How often a commit to a lakehouse table lets other writers take its version before it gives up.
constexpr int max_attempts = 1000;

bool has_log(const storage::Place& table) { return table.store->has_folder(delta::log_folder(table)); }

std::string parent_of(const std::string& location) { return location.substr(0, location.rfind('/')); }

/// Null if another writer has taken the version.
std::shared_ptr<const delta::Snapshot> commit_to_log(const Rebased& table, const delta::CommitInfo& information) {
  const delta::Snapshot& before = *table.before()->snapshot;
  if (before.version() >= 0) return delta::commit(before, table.changes(), information);
  const bool is_ours = start_log(before.place(), delta::commit_text(before, table.changes(), information));
  return is_ours ? before.apply_committed(table.changes()) : nullptr;
}

/// For a store that cannot move a folder. The newest commit outlasts the rest of the log, so that at no moment does the
/// table read as an earlier version.
void remove_piecemeal(const storage::Place& table) {
  const std::string log = delta::log_folder(table);
  const std::string newest = delta::commit_location(table, delta::list_log_tail(table).latest_version().value_or(0));
  const std::vector<storage::FolderEntry> entries = table.store->list(log, "");
  storage::overlap(*table.store, entries.size(), [&](size_t index) {
    const std::string location = log + "/" + entries[index].name;
    if (location != newest) table.store->remove(location);
  });
  table.store->remove(log);
  attempt([&] { table.store->remove(table.location); });
}

}  // namespace

void OpenTransaction::roll_back_to(size_t savepoint) {
  if (journal_) journal_->truncate(savepoint);
}

void OpenTransaction::commit(const Validation& validate) {
  bool has_dropped = false;
  const Cleanup finish([&] {
    journal_.reset();
    later_records_.reset();
    shown_.clear();
    pinned_.clear();
    seen_.clear();
    remote_.forget();
    // Only now has this transaction let go of what it dropped.
    if (has_dropped) services_.housekeeper.dropped();
  });
  if (savepoint() == 0) return;

  auto temporary_objects = next_temporary_objects();
  const auto& change = journal().folder_change();
  auto& drafts = journal().drafts();
  const auto is_gone = [&](int id) { return !journal().objects().find(id); };
  has_dropped = std::ranges::any_of(journal().edited(), is_gone);
  if (!drafts.empty() && drafts.begin()->first < Warehouses::first_object_id && !change) {
    commit_to_lakehouse(drafts.begin()->second, validate);
  } else {
    commit_to_catalog(validate);
    if (change) commit_folder_change(*change);
  }

  journal().keep_outside_changes();
  for (auto& [id, draft] : drafts) {
    if (temporary_objects->find(id)) draft.keep_files();
  }
  visit_.temporary_objects = std::move(temporary_objects);
}

std::shared_ptr<const Objects> OpenTransaction::next_temporary_objects() {
  auto next = std::make_shared<Objects>(journal().temporary_objects());
  for (auto& [id, draft] : journal().drafts()) {
    const ObjectPointer before = next->find(id);
    if (!before) continue;
    auto after = std::make_shared<Object>(*before);
    after->version = draft.current()->snapshot->version();
    after->content = std::make_shared<TableContent>(draft.current(), before->content->folder());
    next->put(after);
  }
  return next;
}

delta::CommitInfo OpenTransaction::information(const Draft& draft, int64_t timestamp,
                                               const std::string& transaction_id) const {
  delta::CommitInfo information = draft.information();
  information.timestamp = timestamp;
  information.user = visit_.login;
  information.transaction_id = transaction_id;
  return information;
}

void OpenTransaction::commit_to_catalog(const Validation& validate) {
  Warehouses& warehouses = services_.warehouses;
  const std::set<int> edited = journal().edited();
  std::set<int64_t> keys;
  for (const int id : edited) {
    keys.insert(Locks::names);
    if (const ObjectPointer before = journal().base().find(id); before && before->kind == Object::Kind::Table)
      keys.insert(id);
  }
  std::vector<Draft*> drafts;
  for (auto& [id, draft] : journal().drafts()) {
    if (!journal().objects().find(id)) continue;
    drafts.push_back(&draft);
    draft.sync_files();
    keys.insert(id);
    // Both ends of a foreign key meet at its parent's lock.
    for (const Constraint& key : draft.current()->constraints) {
      if (key.referenced_table != 0) keys.insert(key.referenced_table);
    }
  }
  if (keys.empty()) return;
  // Its pins were gone for a while, so a vacuum may have taken its files.
  if (services_.store->writer().term() != term_) throw Error(messages::catalog_interrupted);

  const Locks locks(services_.locks, keys);
  const auto latest = warehouses.latest();
  const auto is_harmless = [&](const Object& before, const Object& now) { return was_only_compacted(before, now); };
  Objects merged =
      edited.empty() ? *latest : merge_objects(journal().base(), journal().objects(), edited, *latest, is_harmless);
  std::deque<Rebased> tables;
  std::vector<Race> races;
  for (Draft* draft : drafts) {
    const TableEntry& entry = draft->base()->entry;
    const ObjectPointer ours = journal().base().find(entry.id);
    const ObjectPointer theirs = latest->find(entry.id);
    if (ours && !theirs) throw conflict(entry.full_name(), "was dropped");
    if (ours && theirs->full_name() != ours->full_name()) throw conflict(entry.full_name(), "was renamed");
    if (theirs) warehouses.complete_log(*theirs);
    const Rebased& table = tables.emplace_back(*draft, theirs ? warehouses.open(*theirs, entry) : draft->base());
    if (latest->sequence() == journal().base().sequence()) continue;
    if (draft->defines()) check_references(*draft, *latest);
    if (table.needs_validation() || has_changed_relatives(table, *latest)) races.push_back(table.race());
  }
  journal().show(std::move(merged));
  for (const Rebased& table : tables) table.draft().show(table.after());
  if (!races.empty()) validate(races);

  // Never before a commit that this one could have seen, even if the clock goes back.
  const int64_t timestamp = std::max(delta::now_in_milliseconds(), latest->timestamp());
  const std::string transaction_id = delta::random_uuid();
  std::map<int, Object> changed;
  for (const int id : edited) {
    const ObjectPointer after = journal().objects().find(id);
    changed.emplace(id, after ? *after : *latest->find(id)).first->second.dropped = !after;
  }
  std::vector<NewVersion> versions;
  for (const Rebased& table : tables) {
    const int id = table.after()->entry.id;
    changed.try_emplace(id, *journal().objects().find(id)).first->second.version = table.after()->snapshot->version();
    versions.push_back({table.after(), delta::commit_text(*table.before()->snapshot, table.changes(),
                                                          information(table.draft(), timestamp, transaction_id))});
  }
  std::vector<Object> objects;
  for (auto& [id, object] : changed) {
    object.timestamp = timestamp;
    if (!latest->find(id) && object.created == 0) object.created = timestamp;
    objects.push_back(std::move(object));
  }

  warehouses.commit(objects, versions, term_, [&] {
    journal().keep_outside_changes();
    for (Rebased& table : tables) table.keep_files();
  });
  for (const Rebased& table : tables) {
    services_.housekeeper.committed(table.after()->snapshot);
    follow_commit(*table.after(), table.changes());
  }
}

/// A change of definition must not pull a key from under a foreign key that it has not seen.
void OpenTransaction::check_references(Draft& draft, const Objects& latest) {
  const Objects& base = journal().base();
  const Table& table = *draft.current();
  for (const ObjectPointer& key : latest.references_to(*journal().objects().find(table.entry.id))) {
    if (!base.find(key->id)) throw conflict(table.entry.full_name(), "was referred to");
  }
  for (const Constraint& key : table.constraints) {
    const ObjectPointer before = base.find(key.referenced_table);
    const ObjectPointer now = latest.find(key.referenced_table);
    if (!before || !now || now->version == before->version) continue;
    const TableEntry parent = entry_of(*before);
    Warehouses& warehouses = services_.warehouses;
    if (warehouses.open(*now, parent)->snapshot->metadata() != warehouses.open(*before, parent)->snapshot->metadata()) {
      throw conflict(parent.full_name(), "was altered");
    }
  }
}

/// Whether others have changed a table that this one's foreign keys lead to, or that may refer to its removed rows.
bool OpenTransaction::has_changed_relatives(const Rebased& table, const Objects& latest) {
  const auto has_changed = [&](int id) {
    const ObjectPointer now = latest.find(id);
    return now && now->sequence > journal().base().sequence();
  };
  for (const Constraint& key : table.after()->constraints) {
    if (key.enforced && has_changed(key.referenced_table)) return true;
  }
  const ObjectPointer object = latest.find(table.after()->entry.id);
  return object && !table.changes().removed.empty() &&
         std::ranges::any_of(latest.references_to(*object), has_changed, &Object::owner);
}

void OpenTransaction::commit_to_lakehouse(Draft& draft, const Validation& validate) {
  const TablePointer base = draft.base();
  const storage::Place& place = base->snapshot->place();
  const std::string name = base->entry.full_name();
  const bool is_new = base->snapshot->version() < 0;
  TableCache& cache = services_.lakehouses.cache();
  draft.sync_files();

  // Put-if-absent is what decides. The lock only spares this workspace's own sessions from losing to each other.
  const Locks locks(services_.locks, {Locks::table_at(place.location)});
  for (int attempts = 0; attempts < max_attempts; ++attempts) {
    if (!is_new && !has_log(place)) throw conflict(name, "was dropped");
    Rebased table(draft, is_new ? base : cache.open(base->entry, std::nullopt));
    if (table.needs_validation()) {
      draft.show(table.after());
      validate(std::array{table.race()});
    }
    std::shared_ptr<const delta::Snapshot> committed;
    try {
      committed = commit_to_log(table, information(draft, delta::now_in_milliseconds(), delta::random_uuid()));
    } catch (const Error& error) {
      if (error.number == messages::unconfirmed_write.number) table.keep_files();
      throw;
    }
    if (!committed && is_new) throw conflict(name, "was created");
    if (!committed) continue;
    table.keep_files();
    cache.adopt(with_snapshot(*table.after(), committed));
    follow_commit(*table.after(), table.changes());
    return services_.housekeeper.committed(committed);
  }
  throw conflict(name, "was changed time after time");
}

void OpenTransaction::commit_folder_change(const FolderChange& change) {
  const auto& [from, to, seen] = change;
  if (from.name.empty()) return remove_if_empty(from.location);
  // It was made in this transaction.
  if (seen && seen->snapshot->version() < 0) return;

  const storage::Place place = services_.stores.locate(from.location);
  const Locks locks(services_.locks, {Locks::table_at(from.location), Locks::folder_at(from.location)});
  if (!has_log(place)) throw conflict(from.full_name(), "was dropped");
  if (seen) {
    const int64_t version = seen->snapshot->version();
    const int64_t latest = seen->snapshot->advance()->version();
    if (latest != version && !delta::has_only_moved_rows(place, version, latest))
      throw conflict(from.full_name(), "was changed");
  }
  if (place.store->is_remote()) return remove_piecemeal(place);
  // A clone names its files, so they stay where they are, and only the log goes.
  const bool has_clones = place.store->has_object(place.location + std::string(shared_files_marker));
  if (has_clones && to)
    throw Error(messages::unsupported, "renaming a table whose files a clone on another disk names");
  // A table goes in one step, to a name that is not listed.
  const std::string target = to ? to->location : parent_of(from.location) + "/.dropped-" + delta::random_uuid();
  if (!place.store->move_folder(has_clones ? delta::log_folder(place) : from.location, target))
    throw conflict(target, "was created");
  if (!to) attempt([&] { place.store->remove(target); });
}

}  // namespace tarn::catalog
