#include "catalog/shared/postgres_store.h"

#include <fmt/format.h>

#include <cstdio>

#include "catalog/messages.h"

namespace tarn::catalog {
namespace {

using namespace std::chrono_literals;

constexpr auto heartbeat_interval = 2s;

/// Formats 7 and 8. Columns are in the order that SQLite's have. What users name is `bytea`, since `text` holds no NUL.
constexpr const char* postgres_tables = R"(
  CREATE TABLE workspace (format bigint NOT NULL, id bigint NOT NULL, first_folder bigint NOT NULL,
                          folders bigint NOT NULL);
  CREATE TABLE receipts (writer bigint PRIMARY KEY, commits bigint NOT NULL, written timestamptz NOT NULL);
  CREATE TABLE logins (name text COLLATE "C" PRIMARY KEY, password_hash text NOT NULL);
  CREATE UNIQUE INDEX ON logins (lower(name));
  CREATE TABLE objects (
    id bigint PRIMARY KEY, kind bigint NOT NULL,
    database_name bytea NOT NULL, schema_name bytea NOT NULL, name bytea NOT NULL,
    definition bytea NOT NULL, retention_days bigint NOT NULL, owner bigint NOT NULL, target bigint NOT NULL,
    version bigint NOT NULL, timestamp bigint NOT NULL, dropped bigint NOT NULL, sequence bigint NOT NULL,
    created bigint NOT NULL, remote_folder bytea NOT NULL, attributes bytea NOT NULL);
  CREATE INDEX ON objects (sequence);
  CREATE TABLE versions (table_id bigint, timestamp bigint, version bigint, sequence bigint NOT NULL,
                         PRIMARY KEY (table_id, timestamp, version));
  CREATE TABLE unsettled (table_id bigint, version bigint, timestamp bigint NOT NULL, text bytea NOT NULL,
                          PRIMARY KEY (table_id, version));
  CREATE TABLE counters (name bytea PRIMARY KEY, owner bigint NOT NULL, value bigint NOT NULL);
  INSERT INTO counters VALUES ('sequence', 0, 0);
  CREATE TABLE tokens (name text COLLATE "C" PRIMARY KEY, login text NOT NULL, created bigint NOT NULL,
                       expires bigint, hash text NOT NULL UNIQUE);
  CREATE UNIQUE INDEX ON tokens (lower(name)))";

/// Above every exclusive key, and below the turnstiles.
int64_t occupation_key(int64_t folder) { return (int64_t{1} << 59) + folder; }

}  // namespace

PostgresStore::PostgresStore(const PostgresAddress& address, std::optional<int64_t> id)
    : id_(id), reader_(address), writer_(address) {
  writer_.transact(storage::Durability::Synced, [&] {
    if (!id_ && !describe(writer_)) {
      // Making one that exists would still take the right to.
      if (!writer_.integer("SELECT 1 FROM pg_namespace WHERE nspname = 'tarn'")) writer_.run("CREATE SCHEMA tarn");
      writer_.run_script(postgres_tables);
      writer_.run("INSERT INTO workspace VALUES (?, ?, 0, 0)", {catalog_format, random_identity()});
    }
    if (const auto found = describe(writer_); found && found->format == 7 && id_.value_or(found->id) == found->id)
      writer_.run("UPDATE workspace SET format = 8");
    verify(writer_);
    writer_.run("DELETE FROM receipts WHERE written < now() - interval '1 day'");
  });
  reader_.greet = [this] { verify(reader_); };
  writer_.greet = [this] {
    verify(writer_);
    locks_.resume();
  };
  heartbeat_ = std::jthread([this](const std::stop_token& stop) { keep_alive(stop); });
}

std::optional<PostgresStore::Description> PostgresStore::describe(SqlConnection& connection) {
  std::optional<Description> found;
  if (!connection.integer("SELECT 1 FROM pg_tables WHERE schemaname = 'tarn' AND tablename = 'workspace'"))
    return found;
  connection.run("SELECT format, id, first_folder, folders FROM workspace", {}, [&](const SqlConnection::Row& row) {
    found = {row.integer(0), row.integer(1), row.integer(2), static_cast<Folders>(row.integer(3))};
  });
  return found;
}

void PostgresStore::verify(SqlConnection& connection) {
  const std::optional<Description> found = describe(connection);
  if (!found || (id_ && id_ != found->id)) {
    throw Error(messages::catalog_failure, name(), "that database does not hold this workspace's catalog");
  }
  if (found->format != catalog_format) throw Error(messages::newer_catalog, name(), found->format, catalog_format);
  if (!id_) id_ = found->id;
}

void PostgresStore::update(const std::function<void(Description&)>& change) {
  writer_.transact(storage::Durability::Synced, [&] {
    Description description = describe(writer_).value();
    change(description);
    writer_.run("UPDATE workspace SET first_folder = ?, folders = ?",
                {description.first_folder, static_cast<int>(description.folders)});
  });
}

void PostgresStore::admit_local_warehouse() {
  update([](Description& description) {
    if (description.folders == Folders::Several) throw Error(messages::no_common_folder);
    description.folders = Folders::OneWithWarehouses;
  });
}

bool PostgresStore::occupy(int64_t folder, bool may_wait) {
  const int64_t key = occupation_key(folder);
  const auto is_occupied = [&] { return occupation_->lowest_held(key, key + 1).has_value(); };
  // PostgreSQL takes a moment to see that a process has ended.
  for (int tries = 0; may_wait && tries < 40 && is_occupied(); ++tries) std::this_thread::sleep_for(50ms);
  const bool was_occupied = is_occupied();
  occupation_->share(key);
  return was_occupied;
}

void PostgresStore::confirm(int64_t term) {
  if (!writer_.in_term(term, [&] { writer_.run("SELECT 1"); })) throw Error(messages::catalog_interrupted);
}

void PostgresStore::keep_alive(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  bool is_lost = false;
  while (!sleep.wait_for(lock, stop, heartbeat_interval, [&] { return stop.stop_requested(); })) {
    try {
      writer_.run("SELECT 1");
      if (std::exchange(is_lost, false)) fmt::println(stderr, "The catalog '{}' can be reached again.", name());
    } catch (const std::exception& failure) {
      if (!std::exchange(is_lost, true)) fmt::println(stderr, "Warning: {}", failure.what());
    }
  }
}

}  // namespace tarn::catalog
