<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="3" failures="1" errors="0" time="0.216">
  <testsuite name="sum" errors="0" failures="1" skipped="1" timestamp="2027-01-02T17:45:34" time="0.146" tests="3">
    <testcase classname="sum ok" name="sum ok" time="0.001">
    </testcase>
    <testcase classname="sum bad" name="sum bad" time="0">
      <failure>Error: no
    at Object.&lt;anonymous&gt; (/src/app/a.test.js:1:57)
    at Promise.finally.completed (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/src/app/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/src/app/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/src/app/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/src/app/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="sum s" name="sum s" time="0">
      <skipped/>
    </testcase>
  </testsuite>
</testsuites>