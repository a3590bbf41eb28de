#pragma once

#include "catalog/declarations.h"

namespace tarn::catalog {

/// Changes one table's definition. The caller has checked the changes against T-SQL's rules, and spells names as the
/// table does. This knows nothing of rows, or of the foreign keys that other tables have.
class Redefinition {
 public:
  /// From a table without columns, it defines a new one.
  explicit Redefinition(const Table& table);

  void apply(const AddColumn& change);
  void apply(const DropColumn& change);
  void apply(const RenameColumn& change);
  void apply(const AlterColumn& change);
  void apply(const AddConstraint& change);
  void apply(const DropConstraint& change);
  void apply(const Reseed& change);
  void apply(const SetProperties& change);

  /// Makes the foreign keys to a table follow the renaming of one of its columns.
  void follow_rename(int referenced_table, const RenameColumn& change);
  /// For a clone: drops the foreign keys, and gives the other constraints new names.
  void detach_constraints();

  delta::Changes finish();

 private:
  size_t position_of(const std::string& column) const;
  std::vector<Constraint>::iterator find_constraint(const std::string& name);
  void change_type(size_t column, const SqlType& type);
  std::string invent_name(Constraint::Kind kind) const;

  /// The columns and constraints so far. The snapshot stays as it was.
  Table table_;
  delta::Definition definition_;
  bool removes_rows_ = false;
};

/// Whether `parent` has a key that a foreign key can refer to by these columns.
bool has_key(const Table& parent, const std::vector<std::string>& columns);

}  // namespace tarn::catalog
