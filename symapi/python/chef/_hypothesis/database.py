"""hypothesis.database. Settings can name a database, and Chef saves its cases in its own store."""


class ExampleDatabase:
    def __init__(self, *args: object, **kwargs: object) -> None:
        pass


DirectoryBasedExampleDatabase = InMemoryExampleDatabase = ReadOnlyDatabase = ExampleDatabase
MultiplexedDatabase = GitHubArtifactDatabase = BackgroundWriteDatabase = ExampleDatabase

__all__ = [name for name, value in globals().items() if value is ExampleDatabase]
