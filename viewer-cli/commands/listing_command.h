#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/record/filter.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/subcommand.h"
#include "viewer-cli/render/listing.h"

namespace shaderlog::cli {

// Returns the column of run ids, which is hidden unless the filter can select several runs.
Column RunIdColumn(const Filter& filter);

// The base class of the commands that list what their filters select, as a table or as JSON lines on stdout.
class ListingCommand : public Subcommand {
 public:
  // Declares -o, --fields and every filter.
  Syntax Declare() override;
  int Execute(const Endpoints& endpoints) final;

 protected:
  // Returns -o and --fields.
  std::vector<Flag> FormFlags();

  std::vector<FilterTerm> terms_;
  Filter filter_;      // The terms, parsed by Execute.
  bool json_ = false;  // Whether List must add JSON objects rather than cells.

 private:
  virtual std::vector<Column> Columns() const = 0;
  // Returns the name of every field that the objects can have, with spaces between.
  virtual std::string_view FieldNames() const = 0;
  virtual void List(Client& client, Listing& listing) = 0;

  void CheckFields() const;

  std::vector<std::string> fields_;
};

}  // namespace shaderlog::cli
