"""Two statements side by side."""

import pytest

from memoryhub.distill.recheck.clashes import Relation, relate

OPPOSITE, DIFFERENT, NEAR_COPY = Relation


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("Squash commits when merging.", "Never squash commits when merging.", OPPOSITE),
        ("Compress the bundle with brotli.", "Do not use brotli: ship the bundle as it is.", OPPOSITE),
        ("Always squash commits before merging.", "Never squash commits before merging.", OPPOSITE),
        ("Do not rebase before review.", "Never rebase before review.", NEAR_COPY),
        ("Use pnpm, not npm.", "Use npm for installs.", OPPOSITE),
        ("Store sessions in Redis.", "We no longer store sessions in Redis, since it lost them.", OPPOSITE),
        ("Use tabs instead of spaces.", "Use spaces instead of tabs.", OPPOSITE),
        ("Toujours signer les commits.", "Ne jamais signer les commits.", OPPOSITE),
        ("Mocks are allowed in integration tests.", "Mocks are not allowed in integration tests.", OPPOSITE),
        ("Sign tokens with RS256.", "Sign tokens with HS256.", DIFFERENT),
        ("Indent with tabs.", "Indent with spaces.", DIFFERENT),
        ("Use npm.", "Use pnpm.", None),
        ("The upload timeout is 30 seconds.", "The upload timeout is 90 seconds.", DIFFERENT),
        ("Store sessions in Redis.", "Sessions are stored in PostgreSQL.", DIFFERENT),
        (
            "Use RabbitMQ for the job queue, because the team knows it well.",
            "Use Kafka for the job queue: replay matters more than latency.",
            DIFFERENT,
        ),
        ("Run the tests before every push.", "Always run tests before pushing.", NEAR_COPY),
        ("Run the tests before you push.", "Never push without running the tests.", NEAR_COPY),
        ("Never commit the .env file.", "Do not commit .env files.", NEAR_COPY),
        ("Prices are kept in cents.", "Keep prices in cents, because floats drifted on refunds.", NEAR_COPY),
        (
            "Ask the payments team to review each schema change quickly.",
            "Ask the payments team to review each schema change promptly.",
            NEAR_COPY,
        ),
        ("Never commit secrets.", "Never commit binaries.", None),
        ("Never deploy on a Friday.", "Deploy with Ansible.", None),
        ("Run unit tests with pytest.", "Run browser tests with Playwright.", None),
        ("The staging database is on port 5433.", "The production database is on port 5432.", None),
        ("Tests need Docker.", "Tests are slow.", None),
        ("Use pnpm, not npm.", "Never use npm.", None),
        ("Never edit generated files by hand.", "Rebuild generated files with make.", None),
        ("The driver is in the extras bundle, not in core.", "Core loads the driver at boot.", None),
        ("Name it a lock, not a latch.", "Lock is a clearer name than latch for the public.", NEAR_COPY),
        ("Debian 12: the old resolver is missing.", "Debian 12: builds take twice as long.", None),
        ("...", "!!!", None),
    ],
)
def test_how_two_statements_relate(first, second, relation):
    assert (relate(first, second), relate(second, first)) == (relation, relation)
