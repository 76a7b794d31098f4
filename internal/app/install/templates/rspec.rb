# Runs RSpec, and writes line coverage as LCOV for `loopward evidence`.
require "coverage"
Coverage.start(lines: true)
require "rspec/core"

exit_code = RSpec::Core::Runner.run(ARGV)
File.open(File.join(__dir__, "rspec.lcov"), "w") do |report|
  Coverage.peek_result.each do |path, counts|
    next unless path.start_with?("#{Dir.pwd}/") && !path.include?("/vendor/")

    report.puts "SF:#{path}"
    counts[:lines].each.with_index(1) { |hits, line| report.puts "DA:#{line},#{hits}" if hits }
    report.puts "end_of_record"
  end
end
exit exit_code
