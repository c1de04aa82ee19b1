import pytest

pytest.register_assert_rewrite("tests.analyzer.conformance.cases")
