import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Prints the first COUNT committed events of a topic as JSON lines, decoded by Apache Avro. */
public class Consume {
    public static void main(String[] args) throws Exception {
        String brokers = args[0], registry = args[1], topic = args[2];
        int count = Integer.parseInt(args[3]);
        var data = new GenericData();
        data.addLogicalTypeConversion(new Conversions.DecimalConversion());
        data.addLogicalTypeConversion(new TimeConversions.DateConversion());
        data.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", brokers, "group.id", "java", "auto.offset.reset", "earliest", "isolation.level", "read_committed");

        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of(topic));
            while (count > 0) {
                var records = consumer.poll(Duration.ofMinutes(2));
                if (records.isEmpty()) throw new IllegalStateException(count + " events never came");
                for (var record : records) {
                    System.out.println(data.toString(decode(record.value(), registry, data)));
                    count--;
                }
            }
        }
    }

    static Object decode(byte[] framed, String registry, GenericData data) throws Exception {
        var header = ByteBuffer.wrap(framed);
        if (header.get() != 0) throw new IllegalStateException("not Confluent's framing");
        Schema schema;
        try (var answer = URI.create(registry + "/schemas/ids/" + header.getInt()).toURL().openStream()) {
            schema = new Schema.Parser().parse(new ObjectMapper().readTree(answer).get("schema").asText());
        }
        var decoder = DecoderFactory.get().binaryDecoder(framed, header.position(), header.remaining(), null);
        Object value = new GenericDatumReader<>(schema, schema, data).read(null, decoder);
        if (!decoder.isEnd()) throw new IllegalStateException("bytes are left over");
        return value;
    }
}
