#pragma once

#include "session/statement_context.h"
#include "tsql/modification_binder.h"

// ON DELETE and ON UPDATE of foreign keys.
namespace tarn::session {

struct IncomingKey {
  /// The one that has the foreign key.
  std::shared_ptr<const catalog::Table> table;
  catalog::Constraint key;
};

bool has_action(const catalog::Constraint& key);

/// The foreign keys that refer to a table, its own included. `table` stands for itself among their tables.
std::vector<IncomingKey> keys_to(catalog::Transaction& transaction, const std::shared_ptr<const catalog::Table>& table);

/// Gathers the keys that one statement deletes or changes in a table, for each foreign key that acts on that.
class Cascades {
 public:
  struct Step {
    IncomingKey reference;
    catalog::ReferentialAction action;
    bool on_delete;
    /// The key's positions in the changed table.
    std::vector<size_t> columns;
    /// As `tsql::bind_cascade` takes them.
    std::shared_ptr<engine::RowSet> keys;
  };

  Cascades() = default;
  Cascades(catalog::Transaction& transaction, const std::shared_ptr<const catalog::Table>& table);

  /// The columns whose old values `note` needs.
  std::vector<size_t> columns() const;
  /// Takes a row of the plan that deletes or updates.
  void note(const tsql::BoundModification& bound, std::span<const ColumnView> batch, size_t row, bool deletes);
  /// Deletions come first, since an update may take a key that was deleted.
  const std::vector<Step>& steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
};

/// Throws error 1785 if, through this table's foreign keys, a deletion or an update could reach some table twice.
void check_cascade_paths(StatementContext& context, const catalog::Table& table);

}  // namespace tarn::session
