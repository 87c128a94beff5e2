"""`vrm show`: summarize a model file."""

from vrmfuzzy.cli.predict import ModelArgument
from vrmfuzzy.cli.terminal import print_stdout


def show_model(model: ModelArgument) -> None:
    """Print a model's target, required columns, estimated error and most important features."""
    from vrmfuzzy.reporting.summary import summarize_model
    from vrmfuzzy.serialization.model_file import load_model

    for line in summarize_model(load_model(model)):
        print_stdout(line)
