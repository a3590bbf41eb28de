#include <algorithm>
#include <array>

#include "base/overloaded.h"
#include "base/override.h"
#include "engine/expressions.h"
#include "engine/lowering/lowerer.h"
#include "engine/lowering/rewrites.h"
#include "engine/relations.h"

// Column `id` is named `c<id>` everywhere, and its trimmed twin `k<id>`, so no name needs a qualifier.
namespace tarn::engine {
namespace {

/// DuckDB refuses a LIMIT or OFFSET near the top of bigint. No result has this many rows.
constexpr int64_t max_row_count = int64_t{1} << 60;

std::string twin_name(ColumnId id) { return fmt::format("k{}", id); }
std::string listed(const std::vector<std::string>& items) { return fmt::to_string(fmt::join(items, ", ")); }

/// DuckDB takes the fourth power of their number to plan inner joins on one key, and cannot be interrupted meanwhile.
/// So a long chain is cut into runs, by a LIMIT that it does not look through.
bool ends_run_of_joins(const Relation& relation) {
  constexpr int first_run = 48;
  constexpr int later_runs = 16;
  int count = 0;
  for (const Relation* link = &relation; const auto* join = std::get_if<Join>(&link->node);
       link = link->inputs[0].get()) {
    const bool inner = join->kind == Join::Kind::Inner && !join->lateral;
    // The condition of a cross join is in WHERE, which must reach it.
    if (inner ? !join->condition : link == &relation) return false;
    count += inner ? 1 : 0;
  }
  return count >= first_run && count % later_runs == 0;
}

}  // namespace

LoweredQuery lower(const Relation& plan, Database& database) { return Lowerer(database).query(plan); }

LoweredQuery Lowerer::query(const Relation& plan) {
  const std::string body = stored_forms(plan);
  result_.sql = shared_queries_.empty() ? body : fmt::format("WITH {} {}", listed(shared_queries_), body);
  return std::move(result_);
}

std::string Lowerer::Block::select(std::string_view list) const {
  return fmt::format("SELECT {}{}{}{}{}{}", list == "*" && from.empty() ? "1" : list, from.empty() ? "" : " FROM ",
                     from, where.empty() ? "" : " WHERE ", where, tail);
}

std::string Lowerer::stored_forms(const Relation& relation) {
  const Block rows = block(relation);
  std::vector<std::string> list;
  for (const Column& output : relation.columns) {
    const Sql value = is_scaled(output.type) ? column(output.id) : Sql{column_name(output.id)};
    list.push_back(fmt::format("{} AS o{}", in_form(value, output.type, Facts::of(output.type)), list.size()));
  }
  return rows.select(listed(list));
}

std::vector<std::string> Lowerer::declare(std::span<const Column> columns) {
  std::vector<std::string> names;
  for (const Column& declared : columns) {
    facts_[declared.id] = Facts::of(declared.type);
    names.push_back(column_name(declared.id));
  }
  return names;
}

Lowerer::Block Lowerer::derived(std::string_view query) { return {fmt::format("({}) AS t{}", query, next_alias_++)}; }

Lowerer::Block Lowerer::table_function(std::string_view call, const std::vector<std::string>& names) {
  return {fmt::format("{} AS t{}({})", call, next_alias_++, listed(names))};
}

Lowerer::Block Lowerer::open_block(const Relation& relation) {
  Block rows = block(relation);
  return rows.tail.empty() ? rows : derived(rows.select("*"));
}

Lowerer::Block Lowerer::block(const Relation& relation) {
  spend();
  return std::visit(
      Overloaded{
          [&](const Scan& node) { return scan(node, relation); },
          [&](const Rows& node) {
            result_.inputs.row_sets.push_back(node.rows);
            return table_function(fmt::format("tarn_rows({})", result_.inputs.row_sets.size() - 1),
                                  declare(relation.columns));
          },
          [&](const Stream& node) {
            result_.inputs.sources.push_back(node.source);
            return table_function(fmt::format("tarn_stream({})", result_.inputs.sources.size() - 1),
                                  declare(relation.columns));
          },
          [&](const OneRow&) { return Block(); },
          [&](const Series& node) {
            const std::vector<Sql> limits = expressions(std::array{node.start, node.stop, node.step});
            const Block numbers = table_function(
                fmt::format("generate_series({}, {}, {})", limits[0].text, limits[1].text, limits[2].text), {"number"});
            const SqlType& type = relation.columns[0].type;
            return project(numbers, std::array{Sql{cast("number", sql_type_name(type)), Facts::of(type)}},
                           relation.columns);
          },
          [&](const Split&) { return split(Block(), relation, false); },
          [&](const Filter& node) {
            return filtered(*with_few_numbers(relation.inputs[0], node.condition), node.condition);
          },
          [&](const Project& node) {
            Block input = open_block(*relation.inputs[0]);
            const Override splitting(stand_ins_, add_stand_ins(input, *relation.inputs[0], node.expressions));
            return project(input, expressions(node.expressions), relation.columns);
          },
          [&](const Join& node) { return join(node, relation); },
          [&](const Aggregate& node) { return aggregate(node, relation); },
          [&](const Window& node) { return window(node, relation); },
          [&](const Order& node) {
            Block rows = open_block(*with_few_numbers(relation.inputs[0], node));
            rows.tail = sort_keys(node.keys);
            if (node.limit) rows.tail += fmt::format(" LIMIT {}", std::min(*node.limit, max_row_count));
            if (node.offset > 0) rows.tail += fmt::format(" OFFSET {}", std::min(node.offset, max_row_count));
            return rows;
          },
          [&](const UnionAll&) { return union_all(relation); },
          [&](const Reference& node) { return reference(*node.definition, relation); },
          [&](const Recursion& node) { return recursion(node, relation); },
          [&](const PreviousRound& node) {
            return table_function(fmt::format("r{}", node.recursion_id), declare(relation.columns));
          },
      },
      relation.node);
}

Lowerer::Block Lowerer::scan(const Scan& scan, const Relation& relation) {
  std::vector<std::string> names = declare(relation.columns);
  names.resize(scan.table->columns.size());
  for (size_t i = 0; i < scan.table->columns.size(); ++i) {
    const Column& stored = relation.columns[i];
    if (stored.type.is_text()) facts_[stored.id].trimmed = names.emplace_back(twin_name(stored.id));
    unread_facts_[stored.id] = {scan.table.get(), i};
  }
  auto& tables = result_.inputs.tables;
  const auto number = std::ranges::find(tables, scan.table) - tables.begin();
  if (number == std::ssize(tables)) tables.push_back(scan.table);
  const Block rows = table_function(fmt::format("tarn_scan({})", number), names);
  return scan.with_row_id ? derived(rows.select("*, rowid AS " + column_name(relation.columns.back().id))) : rows;
}

Lowerer::Block Lowerer::join(const Join& join, const Relation& relation) {
  constexpr auto keywords = std::to_array<std::string_view>({"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"});
  const auto table = [&](const Block& rows) {
    const bool only_from = !rows.from.empty() && rows.where.empty() && rows.tail.empty();
    return only_from ? rows : derived(rows.select("*"));
  };
  // DuckDB cannot put every subquery in an outer join's condition, but it can in the filter of a lateral one.
  if ((join.kind == Join::Kind::Left || join.kind == Join::Kind::Right) && join.condition &&
      has_subquery(*join.condition)) {
    const size_t kept = join.kind == Join::Kind::Left ? 0 : 1;
    return block(*engine::join({Join::Kind::Left, nullptr, true}, relation.inputs[kept],
                               filter(relation.inputs[1 - kept], join.condition)));
  }
  if (applies_split(join, *relation.inputs[1])) {
    return apply_split(open_block(*relation.inputs[0]), *relation.inputs[1], join.kind == Join::Kind::Left);
  }
  Block first = table(block(*relation.inputs[0]));
  if (ends_run_of_joins(*relation.inputs[0]))
    first = derived(fmt::format("{} LIMIT {}", first.select("*"), max_row_count));
  const Relation* lateral = join.lateral ? relation.inputs[1].get() : nullptr;
  const Override splitting(stand_ins_, add_stand_ins(first, *relation.inputs[0], {}, lateral));
  const std::string& left = first.from;
  std::vector<ColumnId> outer = outer_columns_;
  for (size_t i = 0; join.lateral && i < relation.inputs[0]->columns.size(); ++i)
    outer.push_back(relation.inputs[0]->columns[i].id);
  const Override correlated(outer_columns_, std::move(outer));
  const Block second = table(block(*relation.inputs[1]));
  std::string right = second.is_join ? fmt::format("({})", second.from) : second.from;
  if (join.lateral) right = "LATERAL " + derived(second.select("*")).from;
  if (!join.condition && join.kind == Join::Kind::Inner) return {fmt::format("{} CROSS JOIN {}", left, right), true};
  return {fmt::format("{} {} JOIN {} ON {}", left, keywords.at(static_cast<size_t>(join.kind)), right,
                      join.condition ? expression(*join.condition).text : "TRUE"),
          true};
}

Lowerer::Block Lowerer::filtered(const Relation& input, const ExpressionPtr& condition) {
  const SplitFilter split = split_off_joins(condition, input, outer_columns_);
  Block rows = open_block(input);
  for (const auto& [join, other] : split.joins) {
    const std::string right = derived(block(*other).select("*")).from;
    rows.from += fmt::format(" {} JOIN {} ON {}", join.kind == Join::Kind::Semi ? "SEMI" : "ANTI", right,
                             expression(*join.condition).text);
    rows.is_join = true;
  }
  if (!split.rest) return rows;
  const Override splitting(stand_ins_, add_stand_ins(rows, input, {&split.rest, 1}));
  rows.where += (rows.where.empty() ? "" : " AND ") + expression(*split.rest).text;
  return rows;
}

Lowerer::Block Lowerer::project(const Block& input, std::span<const Sql> values, std::span<const Column> columns) {
  std::vector<std::string> list;
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnId id = columns[i].id;
    list.push_back(fmt::format("{} AS {}", values[i].text, column_name(id)));
    Facts& facts = facts_[id] = values[i].facts;
    if (facts.trimmed.empty()) continue;
    list.push_back(fmt::format("{} AS {}", facts.trimmed, twin_name(id)));
    facts.trimmed = twin_name(id);
  }
  return derived(input.select(listed(list)));
}

Lowerer::Block Lowerer::reference(const Definition& definition, const Relation& relation) {
  const std::vector<Column>& columns = definition.relation->columns;
  Block rows;
  if (!definition.shared) {
    rows = open_block(*definition.relation);
  } else {
    if (!shared_names_.contains(&definition)) {
      const Block body = block(*definition.relation);
      std::vector<std::string> list;
      for (const Column& defined : columns) {
        list.push_back(column(defined.id).text);
        facts_[defined.id].trimmed.clear();
      }
      const std::string& name = shared_names_[&definition] = fmt::format("d{}", next_alias_++);
      shared_queries_.push_back(fmt::format("{} AS ({})", name, body.select(listed(list))));
    }
    rows.from = shared_names_[&definition];
  }
  std::vector<Sql> values;
  values.reserve(columns.size());
  for (const Column& defined : columns) values.push_back(column(defined.id));
  return project(rows, values, relation.columns);
}

Lowerer::Block Lowerer::union_all(const Relation& relation) {
  std::vector<Block> blocks;
  std::vector<std::vector<Sql>> values;
  std::vector<Facts> facts;
  for (const RelationPtr& input : relation.inputs) {
    blocks.push_back(open_block(*input));
    std::vector<Sql>& row = values.emplace_back();
    for (size_t i = 0; i < relation.columns.size(); ++i) {
      row.push_back(column(input->columns[i].id));
      if (facts.size() == i) facts.push_back(row[i].facts);
      facts[i].include(row[i].facts);
    }
  }
  std::vector<std::string> selects;
  for (size_t part = 0; part < blocks.size(); ++part) {
    std::vector<std::string> list;
    for (size_t i = 0; i < facts.size(); ++i) {
      const Column& output = relation.columns[i];
      list.push_back(fmt::format("{} AS {}", in_form(values[part][i], output.type, facts[i]), column_name(output.id)));
      facts_[output.id] = facts[i];
    }
    selects.push_back(blocks[part].select(listed(list)));
  }
  return derived(fmt::to_string(fmt::join(selects, " UNION ALL ")));
}

Lowerer::Block Lowerer::recursion(const Recursion& recursion, const Relation& relation) {
  const std::string anchor = stored_forms(*relation.inputs[0]);
  const std::string step = stored_forms(*relation.inputs[1]);
  return table_function(
      fmt::format("(WITH RECURSIVE r{0} AS (({1}) UNION ALL ({2})) SELECT * FROM r{0})", recursion.id, anchor, step),
      declare(relation.columns));
}

}  // namespace tarn::engine
