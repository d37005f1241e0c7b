import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** Reads a writer's and then a reader's schema, one a line, and prints Apache Avro's verdict on each pair. */
public class Judge {
  public static void main(String[] args) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      Schema writer = new Schema.Parser().parse(line);
      Schema reader = new Schema.Parser().parse(in.readLine());
      try {
        System.out.println(SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getType());
      } catch (AvroRuntimeException ambiguousAlias) {
        System.out.println("INCOMPATIBLE"); // as Confluent's registry takes it
      }
    }
  }
}
