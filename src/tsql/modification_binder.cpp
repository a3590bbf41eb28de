#include "tsql/modification_binder.h"

#include <algorithm>

#include "tsql/binding/new_rows.h"
#include "tsql/binding/protection.h"
#include "tsql/computed_columns.h"

namespace tarn::tsql {
namespace {

using catalog::Permission;
using engine::ExpressionPtr;
using engine::Form;
using engine::RelationPtr;
using syntax::TableReference;
using Kind = syntax::RowAction::Kind;
using When = syntax::MergeClause::When;

const SqlType action_type{TypeId::TinyInt};
const SqlType row_id_type{TypeId::BigInt};

ExpressionPtr action_value(Kind kind) { return engine::constant(Value::of(action_type, static_cast<int>(kind))); }

ExpressionPtr is_null(const engine::Column& column) {
  return engine::condition(Form::IsNull, {engine::column_reference(column)});
}
ExpressionPtr is_not_null(const engine::Column& column) {
  return engine::is_not_null(engine::column_reference(column));
}

const syntax::Name* name_of(const TableReference& reference) {
  const auto* table = std::get_if<syntax::NamedTable>(&reference.node);
  return table != nullptr ? &table->name : nullptr;
}

void collect_leaves(const TableReference& reference, std::vector<const TableReference*>& leaves) {
  const auto* joined = std::get_if<syntax::JoinedTables>(&reference.node);
  if (joined == nullptr) return leaves.push_back(&reference);
  collect_leaves(*joined->left, leaves);
  collect_leaves(*joined->right, leaves);
}

/// The target's columns that a condition requires to equal something.
void collect_keys(const engine::Expression& condition, const Target& target, std::vector<size_t>& keys) {
  const auto* form = std::get_if<Form>(&condition.node);
  const auto* comparison = std::get_if<engine::Comparison>(&condition.node);
  const bool equates =
      comparison != nullptr && (*comparison == engine::Comparison::Equal || *comparison == engine::Comparison::Same);
  for (const ExpressionPtr& operand : condition.operands) {
    if (form != nullptr && *form == Form::And) collect_keys(*operand, target, keys);
    const auto column =
        std::ranges::find(target.columns, engine::bare_column(*operand).value_or(0), &engine::Column::id);
    if (equates && column != target.columns.end()) keys.push_back(column - target.columns.begin());
  }
}

ExpressionPtr is_action(const engine::Column& action, Kind kind) {
  return engine::compare(engine::Comparison::Equal, engine::column_reference(action), action_value(kind));
}

}  // namespace

/// The binding of one statement that changes rows.
class ModificationBinding {
 public:
  ModificationBinding(Environment& environment, int max_recursion)
      : environment_(environment), binding_(environment, std::nullopt, max_recursion) {}

  BoundModification bind(const syntax::Modification& statement) {
    const bool inserts = statement.clauses.empty() && statement.action.kind == Kind::Insert;
    const TableReference* target =
        inserts || !statement.clauses.empty() ? statement.target.get() : find_target(statement);
    binding_.mark_target(target, statement.with);
    for (const syntax::CommonTable& table : statement.with) binding_.define(table, outermost_);

    Changes changes = inserts                     ? insert(statement)
                      : statement.clauses.empty() ? update_or_delete(statement, target)
                                                  : merge(statement);
    if (statement.top) {
      const RelationPtr rows = changes.rows;
      changes.rows = binding_.order(rows, {}, binding_.row_limit({}, &*statement.top, outermost_), rows->columns);
    }
    finish(std::move(changes), statement.outputs);
    return std::move(result_);
  }

  BoundModification load(std::shared_ptr<const catalog::Table> table, const BoundSelect& rows,
                         std::span<const size_t> columns, Nulls nulls) {
    result_.table = std::move(table);
    std::vector<Output> outputs;
    outputs.reserve(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) outputs.push_back({"", rows.plan->columns[i]});
    Changes changes = insertion(rows.plan, outputs, columns);
    if (nulls == Nulls::TakeDefaults) {
      const NewRows::Row defaults =
          NewRows(binding_, *result_.table).with_defaults(NewRows::Row(changes.values.size()));
      for (const size_t column : columns) {
        ExpressionPtr& value = changes.values[column];
        const Value* constant = engine::constant_value(*defaults[column]);
        if (constant == nullptr || !constant->is_null()) {
          value = engine::choice(engine::Form::Coalesce, {value, defaults[column]}, value->type);
        }
      }
    }
    finish(std::move(changes), {});
    return std::move(result_);
  }

  BoundModification cascade(std::shared_ptr<const catalog::Table> table, const catalog::Constraint& foreign_key,
                            catalog::ReferentialAction action, const std::shared_ptr<const engine::RowSet>& keys) {
    result_.table = std::move(table);
    const std::vector<catalog::Column>& columns = result_.table->columns;
    const BoundQuery rows = binding_.scan(result_.table, true);
    const Target& target = rows.target.value();
    std::vector<engine::Column> given;
    for (const SqlType& type : keys->types) given.push_back(binding_.new_column(type, true));
    const size_t width = foreign_key.columns.size();
    const bool deletes = action == catalog::ReferentialAction::Cascade && given.size() == width;

    NewRows new_rows(binding_, *result_.table);
    const NewRows::Row replacements = action == catalog::ReferentialAction::SetDefault
                                          ? new_rows.with_defaults(NewRows::Row(columns.size()))
                                          : new_rows.nulls();
    NewRows::Row values(columns.size());
    std::vector<ExpressionPtr> tests;
    for (size_t i = 0; i < width; ++i) {
      const size_t column =
          std::ranges::find(columns, foreign_key.columns[i], &catalog::Column::name) - columns.begin();
      const auto declared = [&](size_t position) {
        return binding_.coercion.convert({engine::column_reference(given[position])}, target.columns.at(column).type);
      };
      tests.push_back(
          engine::compare(engine::Comparison::Equal, engine::column_reference(target.columns.at(column)), declared(i)));
      const bool follows = action == catalog::ReferentialAction::Cascade && !deletes;
      values[column] = follows ? new_rows.stored({declared(width + i)}, column) : replacements[column];
    }
    result_.operation = deletes ? catalog::Operation::Delete : catalog::Operation::Update;
    finish({engine::join({engine::Join::Kind::Inner, engine::condition(Form::And, std::move(tests))}, rows.relation,
                         engine::relation(engine::Rows{keys}, {}, given)),
            action_value(deletes ? Kind::Delete : Kind::Update),
            deletes ? new_rows.nulls() : new_rows.with_old_values(std::move(values), target), target},
           {});
    return std::move(result_);
  }

  InsertTarget insert_target(const syntax::Modification& statement) {
    const std::shared_ptr<const catalog::Table> table = need_table(*name_of(*statement.target));
    return {table, NewRows(binding_, *table).inserted_columns(statement.action.columns)};
  }

  BoundSelect whole(const std::shared_ptr<const catalog::Table>& table, const syntax::Expression* violated) {
    const BoundQuery rows = binding_.scan(table, false);
    BoundSelect result{rows.relation};
    for (const Output& output : rows.outputs)
      result.columns.push_back({output.name, output.column.type, output.column.nullable});
    if (violated == nullptr) return result;
    binding_.coercion.collation = environment_.collation_of(table->entry);
    Scope scope(&outermost_);
    scope.tables = {{table->entry.name, table->entry.schema.name, table->entry.database, rows.outputs}};
    result.plan =
        engine::filter(result.plan, engine::condition(Form::Not, {binding_.expression(*violated, scope).expression}));
    return result;
  }

 private:
  /// Expressions over `rows` that say what becomes of each.
  struct Changes {
    RelationPtr rows;
    ExpressionPtr action;
    NewRows::Row values;
    /// Absent for INSERT.
    std::optional<Target> target;
    /// The other tables that OUTPUT may name.
    std::vector<ScopeTable> others;
  };

  std::shared_ptr<const catalog::Table> find_table(const syntax::Name& name) {
    const std::optional<Source> source = environment_.find_source(name, std::nullopt, {});
    const auto* scan = source ? std::get_if<engine::Scan>(&source->rows) : nullptr;
    return scan != nullptr ? scan->table : nullptr;
  }

  std::shared_ptr<const catalog::Table> need_table(const syntax::Name& name) {
    const std::optional<Source> source = environment_.find_source(name, std::nullopt, {});
    if (!source) {
      environment_.check_may_know(name, "INSERT", {});
      throw Error(messages::invalid_object, name.to_string());
    }
    if (source->guard) source->guard->require(Permission::Insert);
    if (const auto* scan = std::get_if<engine::Scan>(&source->rows)) return scan->table;
    throw Error(messages::unsupported, "OUTPUT or EXEC into the view " + name.to_string());
  }

  /// Null unless the name is a table's own.
  std::shared_ptr<const catalog::Table> inserted_table(const syntax::Name& name) {
    const std::optional<Source> source = environment_.find_source(name, std::nullopt, {});
    if (!source) environment_.check_may_know(name, "INSERT", {});
    const auto* scan = source ? std::get_if<engine::Scan>(&source->rows) : nullptr;
    if (scan == nullptr) return nullptr;
    if (source->guard) {
      std::vector<Output> outputs;
      for (const catalog::Column& column : scan->table->columns)
        outputs.push_back({.name = column.name, .target_column = outputs.size()});
      protection_of(binding_).add_target(source->guard, std::move(outputs));
    }
    return scan->table;
  }

  /// Throws unless every table and view on the way to the changed rows allows it.
  void require(Kind action) const {
    constexpr std::array permissions{Permission::Insert, Permission::Update, Permission::Delete};
    if (binding_.protection) binding_.protection->require(permissions.at(static_cast<size_t>(action)));
  }

  /// Lets the values that are taken from these rows be masked.
  void follow(const RelationPtr& rows) const {
    if (binding_.protection) binding_.protection->lineage.follow(*rows);
  }

  void mask(BoundQuery& rows) const {
    if (binding_.protection) binding_.protection->mask(rows);
  }

  /// A name that leads nowhere is refused for the statement's own permission, rather than for SELECT.
  void check_may_know(const syntax::Modification& statement, const TableReference& target, Kind action) {
    const syntax::Name* name = name_of(target);
    if (name == nullptr || !find_named(statement.with, name->to_string(), environment_.collation()).empty()) return;
    if (environment_.find_source(*name, std::nullopt, {})) return;
    environment_.check_may_know(*name, action == Kind::Delete ? "DELETE" : "UPDATE", {});
  }

  /// The table of the FROM clause that the statement's target stands for, or else the target itself.
  const TableReference* find_target(const syntax::Modification& statement) {
    const syntax::Name& name = *name_of(*statement.target);
    std::vector<const TableReference*> leaves, same_table;
    if (statement.from) collect_leaves(*statement.from, leaves);
    for (const TableReference* leaf : leaves) {
      const syntax::Name* written = name_of(*leaf);
      const std::string_view exposed = leaf->alias.empty() && written != nullptr ? written->last() : leaf->alias;
      if (name.parts.size() == 1 && similar_name(exposed, name.last(), environment_.collation())) return leaf;
    }
    const auto table = find_table(name);
    for (const TableReference* leaf : leaves) {
      const syntax::Name* written = name_of(*leaf);
      if (written == nullptr || (written->parts != name.parts && (!table || find_table(*written) != table))) continue;
      if (leaf->alias.empty()) return leaf;
      same_table.push_back(leaf);
    }
    if (same_table.size() > 1) throw Error(messages::ambiguous_target, name.to_string());
    return same_table.empty() ? statement.target.get() : same_table[0];
  }

  Target take_target(const BoundTables& tables) {
    if (!tables.target)
      throw Error(messages::unsupported,
                  "changing rows through a view or query that is not a plain SELECT of one table");
    result_.table = tables.target->table;
    return *tables.target;
  }

  static const ScopeTable& names_of_target(const std::vector<ScopeTable>& tables) {
    return *std::ranges::find(tables, true, &ScopeTable::is_target);
  }

  Changes insertion(RelationPtr rows, std::span<const Output> outputs, std::span<const size_t> columns) {
    NewRows new_rows(binding_, *result_.table);
    NewRows::Row values(result_.table->columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      values[columns[i]] =
          new_rows.stored(outputs[i].literal.value_or(Typed{engine::column_reference(outputs[i].column)}), columns[i]);
    }
    if (const auto identity = new_rows.identity(); identity && !values[*identity])
      result_.generated_identity = identity;
    return {std::move(rows), action_value(Kind::Insert), new_rows.with_defaults(std::move(values))};
  }

  /// The table's own names for the columns that an INSERT gives a view or a common table expression.
  std::vector<syntax::Name> underlying_columns(const ScopeTable& view, std::span<const syntax::Name> written) const {
    std::vector<syntax::Name> names;
    const auto add = [&](const Output& output) {
      if (!output.target_column) throw Error(messages::derived_column_assigned, output.name);
      const catalog::Column& column = result_.table->columns[*output.target_column];
      if (!written.empty() || !(column.identity || column.computed)) names.push_back({{column.name}});
    };
    for (const syntax::Name& name : written) {
      const auto found = find_named(view.columns, name.last(), environment_.collation());
      if (found.size() != 1) throw Error(messages::invalid_column, name.last());
      add(*found[0]);
    }
    if (written.empty()) std::ranges::for_each(view.columns, add);
    return names;
  }

  Changes insert(syntax::Modification statement) {
    const bool may_be_common =
        !find_named(statement.with, name_of(*statement.target)->to_string(), environment_.collation()).empty();
    result_.table = may_be_common ? nullptr : inserted_table(*name_of(*statement.target));
    if (!result_.table) {
      const BoundTables view = binding_.tables(*statement.target, outermost_);
      require(Kind::Insert);
      take_target(view);
      statement.action.columns = underlying_columns(view.tables[0], statement.action.columns);
    }
    require(Kind::Insert);
    NewRows new_rows(binding_, *result_.table);
    if (statement.query) {
      const std::vector<size_t> columns = new_rows.inserted_columns(statement.action.columns);
      BoundQuery rows = binding_.query(*statement.query, outermost_, Placement::Statement);
      mask(rows);
      if (!rows.assignments.empty()) throw Error(messages::incorrect_syntax, "=");
      new_rows.check_width(rows.outputs.size(), columns.size(), !statement.action.columns.empty(), true);
      return insertion(rows.relation, rows.outputs, columns);
    }
    result_.generated_identity = new_rows.generated_identity();
    Scope scope(&outermost_);
    std::vector<NewRows::Row> rows;
    rows.reserve(statement.action.rows.size());
    for (size_t i = 0; i < statement.action.rows.size(); ++i)
      rows.push_back(new_rows.inserted(statement.action, i, scope));
    if (rows.size() == 1) return {engine::one_row(), action_value(Kind::Insert), rows[0]};
    Changes changes{binding_.listed_rows(std::move(rows)), action_value(Kind::Insert)};
    for (const engine::Column& column : changes.rows->columns)
      changes.values.push_back(engine::column_reference(column));
    return changes;
  }

  Changes update_or_delete(const syntax::Modification& statement, const TableReference* target) {
    syntax::TableReferencePtr from = statement.from;
    if (target == statement.target.get()) {
      const syntax::JoinedTables with_target{.left = statement.target, .right = from};
      from = from ? std::make_shared<TableReference>(TableReference{.node = with_target, .line = from->line})
                  : statement.target;
    }
    check_may_know(statement, *target, statement.action.kind);
    BoundTables tables = binding_.tables(*from, outermost_);
    require(statement.action.kind);
    follow(tables.relation);
    Changes changes{tables.relation, action_value(statement.action.kind), {}, take_target(tables), tables.tables};
    Scope scope(&outermost_);
    scope.tables = std::move(tables.tables);
    if (statement.condition)
      changes.rows = engine::filter(changes.rows, binding_.expression(*statement.condition, scope).expression);
    // An outer join may leave rows that have no target.
    if (statement.from) changes.rows = engine::filter(changes.rows, is_not_null(changes.target->row_id));

    NewRows new_rows(binding_, *result_.table);
    const bool updates = statement.action.kind == Kind::Update;
    changes.values = updates ? new_rows.updated(statement.action, *changes.target, names_of_target(scope.tables), scope)
                             : new_rows.nulls();
    result_.operation = updates ? catalog::Operation::Update : catalog::Operation::Delete;
    return changes;
  }

  Changes merge(const syntax::Modification& statement) {
    const BoundTables target_side = binding_.tables(*statement.target, outermost_);
    for (const syntax::MergeClause& clause : statement.clauses) require(clause.action.kind);
    const Target target = take_target(target_side);
    const BoundTables source = binding_.tables(*statement.from, outermost_);
    std::array<Scope, 3> scopes{Scope(&outermost_), Scope(&outermost_), Scope(&outermost_)};
    const auto scope_of = [&](When when) -> Scope& { return scopes.at(static_cast<size_t>(when)); };
    scope_of(When::NotMatchedByTarget).tables = scope_of(When::Matched).tables = source.tables;
    scope_of(When::NotMatchedBySource).tables = target_side.tables;
    scope_of(When::Matched).tables.push_back(target_side.tables[0]);
    const ExpressionPtr on = binding_.expression(*statement.condition, scope_of(When::Matched)).expression;

    const auto has = [&](When when) {
      return std::ranges::count(statement.clauses, when, &syntax::MergeClause::when) > 0;
    };
    const bool inserts = has(When::NotMatchedByTarget);
    using Join = engine::Join::Kind;
    const Join kind =
        has(When::NotMatchedBySource) ? (inserts ? Join::Full : Join::Right) : (inserts ? Join::Left : Join::Inner);
    const engine::Column in_source = binding_.new_column(action_type, true);
    const RelationPtr joined = engine::join(
        {kind, on}, engine::extend(source.relation, action_value(Kind::Insert), in_source), target_side.relation);

    follow(joined);

    // The first clause that applies is numbered, and every new value chooses by that number.
    NewRows new_rows(binding_, *result_.table);
    const engine::Column chosen = binding_.new_column(action_type, true);
    std::vector<ExpressionPtr> numbering;
    std::vector<std::vector<ExpressionPtr>> cases(1 + result_.table->columns.size());
    for (const syntax::MergeClause& clause : statement.clauses) {
      Scope& scope = scope_of(clause.when);
      std::vector<ExpressionPtr> tests{
          clause.when == When::NotMatchedBySource ? is_null(in_source) : is_not_null(in_source),
          clause.when == When::NotMatchedByTarget ? is_null(target.row_id) : is_not_null(target.row_id)};
      if (clause.condition) tests.push_back(binding_.expression(*clause.condition, scope).expression);
      const ExpressionPtr number = engine::constant(Value::of(action_type, numbering.size()));
      numbering.insert(numbering.end(), {engine::condition(Form::And, tests), number});

      const Kind action = clause.action.kind;
      NewRows::Row values = action == Kind::Insert ? new_rows.inserted(clause.action, 0, scope)
                            : action == Kind::Update
                                ? new_rows.updated(clause.action, target, target_side.tables[0], scope)
                                : new_rows.nulls();
      values.insert(values.begin(), action_value(action));
      const ExpressionPtr is_chosen =
          engine::compare(engine::Comparison::Equal, engine::column_reference(chosen), number);
      for (size_t i = 0; i < cases.size(); ++i) cases[i].insert(cases[i].end(), {is_chosen, values[i]});
      result_.refuses_repeats |= clause.when == When::Matched && action == Kind::Update;
    }
    const auto first_that_holds = [](std::vector<ExpressionPtr> branches) {
      const SqlType type = branches.back()->type;
      branches.push_back(engine::constant(Value::null(type)));
      return engine::choice(Form::Case, std::move(branches), type);
    };
    Changes changes{engine::filter(engine::extend(joined, first_that_holds(numbering), chosen), is_not_null(chosen)),
                    first_that_holds(cases[0]),
                    {},
                    target,
                    source.tables};
    for (size_t i = 1; i < cases.size(); ++i) changes.values.push_back(first_that_holds(cases[i]));

    result_.operation = catalog::Operation::Merge;
    if (inserts) {
      result_.generated_identity = new_rows.generated_identity();
      collect_keys(*on, target, result_.merge_keys.emplace());
    }
    return changes;
  }

  /// Gives the computed columns their values. The others become columns first, so that each is worked out once.
  void compute(Changes& changes) {
    const catalog::Table& table = *result_.table;
    const auto is_computed = [](const catalog::Column& column) { return column.computed.has_value(); };
    if (result_.operation == catalog::Operation::Delete || std::ranges::none_of(table.columns, is_computed)) return;
    std::vector<engine::Column> columns = changes.rows->columns;
    std::vector<ExpressionPtr> values;
    values.reserve(columns.size() + 1 + changes.values.size());
    for (const engine::Column& column : columns) values.push_back(engine::column_reference(column));
    const auto settle = [&](ExpressionPtr& value) {
      values.push_back(value);
      value = engine::column_reference(columns.emplace_back(binding_.new_column(value->type, true)));
    };
    settle(changes.action);
    const engine::Column action = columns.back();
    std::ranges::for_each(changes.values, settle);
    changes.rows = engine::project(changes.rows, std::move(values), std::move(columns));

    const NewRows new_rows(binding_, table);
    for (size_t i = 0; i < table.columns.size(); ++i) {
      if (!table.columns[i].computed) continue;
      const ExpressionPtr formula = new_rows.stored({bind_computation(table, table.columns[i], environment_)}, i);
      bool is_later = false;
      const ExpressionPtr value = engine::replace(formula, [&](const ExpressionPtr& part) {
        const std::optional<engine::ColumnId> input = engine::bare_column(*part);
        is_later |= input && std::cmp_equal(*input, result_.generated_identity.value_or(table.columns.size()));
        return input ? changes.values[*input] : nullptr;
      });
      if (is_later) result_.computed_later.emplace_back(i, formula);
      const ExpressionPtr has_inputs =
          is_later ? is_action(action, Kind::Update) : engine::condition(Form::Not, {is_action(action, Kind::Delete)});
      changes.values[i] =
          engine::choice(Form::Case, {has_inputs, value, engine::constant(Value::null(value->type))}, value->type);
    }
  }

  /// Builds the plan, and the outputs over a copy of its rows.
  void finish(Changes changes, std::span<const syntax::OutputClause> outputs) {
    compute(changes);
    std::vector<ExpressionPtr> values{changes.action, changes.target ? engine::column_reference(changes.target->row_id)
                                                                     : engine::constant(Value::null(row_id_type))};
    values.insert(values.end(), changes.values.begin(), changes.values.end());
    if (changes.target) {
      result_.followed = environment_.followed_columns(result_.table);
      const NewRows new_rows(binding_, *result_.table);
      for (const size_t column : result_.followed)
        values.push_back(new_rows.stored({engine::column_reference(changes.target->columns[column])}, column));
    }
    std::vector<engine::Column> columns;
    columns.reserve(values.size());
    for (const ExpressionPtr& value : values) columns.push_back(binding_.new_column(value->type, true));

    Scope scope(&outermost_);
    if (!outputs.empty()) {
      scope.tables = changes.others;
      std::erase_if(scope.tables, [](const ScopeTable& table) { return table.is_target; });
      if (changes.target) scope.tables.push_back(row_image("deleted", changes.target->columns));
      for (ScopeTable& table : scope.tables) {
        for (Output& output : table.columns) {
          values.push_back(engine::column_reference(output.column));
          output.column = columns.emplace_back(binding_.new_column(output.column.type, true));
        }
      }
    }
    result_.plan = engine::project(changes.rows, std::move(values), columns);
    if (binding_.protection) binding_.protection->finish(*result_.plan);
    if (outputs.empty()) return;

    result_.captured = std::make_shared<engine::RowSet>();
    for (const engine::Column& column : columns) result_.captured->types.push_back(column.type);
    const RelationPtr captured = with_inserted(engine::relation(engine::Rows{result_.captured}, {}, columns), scope);
    for (ScopeTable& table : scope.tables) {
      if (binding_.protection && table.has_keyword_name) binding_.protection->guard_row_image(table);
    }
    for (const syntax::OutputClause& clause : outputs) result_.outputs.push_back(output(clause, captured, scope));
  }

  ScopeTable row_image(std::string name, std::span<const engine::Column> columns) const {
    ScopeTable table{.name = std::move(name), .has_keyword_name = true};
    for (size_t i = 0; i < columns.size(); ++i) {
      const catalog::Column& column = result_.table->columns[i];
      table.columns.push_back({column.name, columns[i]});
      table.columns[i].column.type = columns[i].type.collated(column.declared_type().collation);
    }
    return table;
  }

  /// Adds the columns that `inserted` and `$action` stand for.
  RelationPtr with_inserted(RelationPtr captured, Scope& scope) {
    std::vector<engine::Column> inserted;
    for (const catalog::Column& column : result_.table->columns) {
      const engine::Column stored = captured->columns[BoundModification::first_value + inserted.size()];
      inserted.push_back(column.declared ? binding_.new_column(*column.declared, true) : stored);
      if (column.declared) {
        captured = engine::extend(
            captured, binding_.coercion.convert({engine::column_reference(stored)}, *column.declared), inserted.back());
      }
    }
    if (result_.operation != catalog::Operation::Delete) scope.tables.push_back(row_image("inserted", inserted));
    if (result_.operation != catalog::Operation::Merge) return captured;

    const SqlType word_type = SqlType::nvarchar(10);
    const auto word = [&](const char* text) { return engine::constant(Value::of(word_type, std::string(text))); };
    const auto is = [&](Kind kind) { return is_action(captured->columns[BoundModification::action], kind); };
    const engine::Column action = binding_.new_column(word_type, false);
    scope.tables.push_back({.columns = {{"$action", action}}});
    return engine::extend(
        captured,
        engine::choice(Form::Case, {is(Kind::Insert), word("INSERT"), is(Kind::Update), word("UPDATE"), word("DELETE")},
                       word_type),
        action);
  }

  BoundOutput output(const syntax::OutputClause& clause, const RelationPtr& captured, Scope& scope) {
    BoundOutput result;
    std::vector<ExpressionPtr> values;
    std::vector<engine::Column> columns;
    for (const syntax::SelectItem& item : clause.items) {
      if (!item.expression && item.star_qualifier.parts.empty())
        throw Error(messages::incorrect_syntax, "*").at(item.line);
    }
    for (const Selected& item : binding_.select_list({.items = clause.items}, scope)) {
      if (engine::has_subquery(*item.value.expression)) throw Error(messages::subquery_in_output);
      values.push_back(item.value.expression);
      columns.push_back(binding_.new_column(item.value.type(), true));
      result.rows.columns.push_back({item.name, item.value.type()});
    }
    BoundQuery rows{engine::project(captured, std::move(values), std::move(columns))};
    mask(rows);
    result.rows.plan = rows.relation;
    if (!clause.into) return result;
    result.into = need_table(*clause.into);
    const NewRows new_rows(binding_, *result.into);
    result.into_columns = new_rows.inserted_columns(clause.into_columns);
    new_rows.check_width(result.rows.columns.size(), result.into_columns.size(), !clause.into_columns.empty(), true);
    return result;
  }

  Environment& environment_;
  Binding binding_;
  Scope outermost_;
  BoundModification result_;
};

BoundModification bind_modification(const syntax::Modification& statement, Environment& environment) {
  return ModificationBinding(environment, statement.max_recursion).bind(statement);
}

InsertTarget bind_insert_target(const syntax::Modification& statement, Environment& environment) {
  return ModificationBinding(environment, 0).insert_target(statement);
}

BoundModification bind_load(std::shared_ptr<const catalog::Table> table, const BoundSelect& rows,
                            std::span<const size_t> columns, Environment& environment, Nulls nulls) {
  return ModificationBinding(environment, 0).load(std::move(table), rows, columns, nulls);
}

BoundModification bind_cascade(std::shared_ptr<const catalog::Table> table, const catalog::Constraint& foreign_key,
                               catalog::ReferentialAction action, const std::shared_ptr<const engine::RowSet>& keys,
                               Environment& environment) {
  return ModificationBinding(environment, 0).cascade(std::move(table), foreign_key, action, keys);
}

BoundSelect bind_table(const std::shared_ptr<const catalog::Table>& table, Environment& environment,
                       const syntax::Expression* violated) {
  return ModificationBinding(environment, 0).whole(table, violated);
}

}  // namespace tarn::tsql
