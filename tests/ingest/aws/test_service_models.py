from botocore.loaders import Loader

from denyline_ingest.aws.service_models import lean_loader


def test_a_model_lacks_only_its_manual():
    def without_manual(part):
        if not isinstance(part, dict):
            return part
        return {key: "" if key == "documentation" else without_manual(value) for key, value in part.items()}

    whole, lean = (loader.load_service_model("sts", "service-2") for loader in (Loader(), lean_loader()))
    assert whole["documentation"]
    assert lean["documentation"] == ""
    assert list(lean["shapes"]) == list(whole["shapes"])
    for name, shape in whole["shapes"].items():
        assert lean["shapes"][name] == without_manual(shape)
