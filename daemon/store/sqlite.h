// A thin wrapper of SQLite. Trouble with the disk throws a SystemError. Any other trouble means that the
// database is damaged, and throws a DatabaseDamaged.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "lib/base/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace shaderlog::daemon {

class DatabaseDamaged : public Error {
 public:
  using Error::Error;
};

// Numbers keep their 64 bits, so SQL sees those from 2^63 up as negative.
using SqlValue = std::variant<uint64_t, std::string_view>;

// The rows that a SELECT returns.
class Statement {
 public:
  // Moves to the next row of the result, if there is one.
  bool Step();
  uint64_t Number(int column) const;
  // The result is valid until the next step.
  std::string_view Bytes(int column) const;

 private:
  friend class Database;
  struct Finalizer {
    void operator()(sqlite3_stmt* statement) const;
  };

  Statement(sqlite3* database, std::string_view sql);
  void Bind(std::span<const SqlValue> values);

  std::unique_ptr<sqlite3_stmt, Finalizer> statement_;
};

// A connection to a database. Only one thread at a time may use it, and other processes are locked out.
class Database {
 public:
  // A database has page checksums from its creation, or never. See page_checksums.h.
  enum class Pages { kPlain, kChecksummed };

  explicit Database(const std::string& path, Pages pages = Pages::kPlain);

  // Moves the write-ahead log into the database, and empties it. Returns false at once if a reader is using
  // it.
  bool TryCheckpoint();

  // Runs statements that have no parameters.
  void RunScript(const std::string& sql);
  // Runs one statement, and keeps it compiled for the next time.
  void Run(const std::string& sql, std::span<const SqlValue> values);
  void Run(const std::string& sql, std::initializer_list<SqlValue> values = {}) {
    Run(sql, std::span(values));
  }
  // Holds a read transaction until the result is exhausted or destroyed.
  Statement Select(std::string_view sql, std::initializer_list<SqlValue> values = {});

  // Keeps all that `work` writes, or none of it.
  template <typename Work>
  void Transact(const Work& work) {
    Run("BEGIN IMMEDIATE");
    try {
      work();
      Run("COMMIT");
    } catch (...) {
      RollBack();
      throw;
    }
  }

 private:
  struct Closer {
    void operator()(sqlite3* database) const;
  };

  void RollBack();

  std::unique_ptr<sqlite3, Closer> database_;
  std::map<std::string, Statement> compiled_;
};

}  // namespace shaderlog::daemon
