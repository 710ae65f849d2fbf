from kafkalab.gate import PROGRAM
from kafkalab.images import Image
from kafkalab.releases import K39
from measure import Figure, side_by_side


def small_node(scratch):
    config = Image("combined").unpack(scratch, K39).brokers[0].write_config()
    ours, kafkas = side_by_side(
        [PROGRAM, "start", "-c", config], [K39.script("kafka-storage"), "info", "-c", config]
    )
    detail = f"{ours * 1000:.1f} ms against {kafkas * 1000:.0f} ms"
    yield Figure("kafka-storage info / start", kafkas / ours, detail, at_least=100)
