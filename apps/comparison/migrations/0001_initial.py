import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('corpora', '0004_withholding'),
        ('jobs', '0001_initial'),
        ('projects', '0002_governed_since'),
        ('synthesis', '0001_initial'),
        ('taggers', '0002_withholding'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Comparison',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('name', models.CharField(max_length=200)),
                ('held_out_share', models.FloatField(default=0, help_text="Of the real notes' patients, where there is no `holdout`.")),
                ('chosen', models.JSONField(help_text='The options, with each model under the name that the user gave.')),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('holdout', models.ForeignKey(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='corpora.corpus')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='comparisons', to='projects.project')),
                ('real', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='corpora.corpus')),
                ('tagger', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='taggers.tagger')),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='Candidate',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('corpus', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='corpora.corpus')),
                ('generator', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='synthesis.generator')),
                ('comparison', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='candidates', to='comparison.comparison')),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='Measurement',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('group', models.CharField(max_length=32)),
                ('figures', models.JSONField(help_text='Numbers, sentences and label values. It holds no word of a note.')),
                ('places', models.JSONField(default=dict, help_text="The pairs and the quoted words, as notes' keys and offsets.")),
                ('earlier_flags', models.JSONField(default=list, help_text='Titles of what was flagged before, and is not now.')),
                ('failed', models.BooleanField(default=False, help_text='For a cause outside the notes, such as a missing model.')),
                ('candidate', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='measurements', to='comparison.candidate')),
                ('comparison', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='measurements', to='comparison.comparison')),
                ('provenance', models.OneToOneField(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='corpora.provenance')),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='Sweep',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('count', models.PositiveIntegerField(help_text='How many notes each generator writes.')),
                ('sealed', models.BooleanField()),
                ('stopped', models.BooleanField(default=False, help_text='While it is, no run takes a further step.')),
                ('comparison', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='sweep', to='comparison.comparison')),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='SweepRun',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('position', models.PositiveIntegerField()),
                ('name', models.CharField(max_length=200)),
                ('refusal', models.TextField(blank=True, help_text='Why its next step could not start.')),
                ('generator', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='synthesis.generator')),
                ('measuring', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('sweep', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='comparison.sweep')),
                ('writing', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('kind', models.CharField(choices=[('grid', 'Canary grid'), ('audit', 'Audit of ε')], max_length=8)),
                ('name', models.CharField(max_length=200)),
                ('source_name', models.CharField(max_length=200)),
                ('source_fingerprint', models.CharField(max_length=64)),
                ('last_note', models.PositiveBigIntegerField(help_text='Notes that the source gains after the launch are not read.')),
                ('designed', models.JSONField(help_text='The grid or the audit, with any model under the name that the user gave.')),
                ('version', models.PositiveIntegerField(default=1)),
                ('runs', models.PositiveIntegerField(help_text='How many trainings it takes.')),
                ('seconds', models.FloatField(help_text='The estimate for them all.')),
                ('basis', models.CharField(blank=True, help_text='A digest of which notes it reads.', max_length=64)),
                ('note_count', models.PositiveIntegerField(default=0)),
                ('outcomes', models.JSONField(default=dict, help_text='By cell or by run, each as soon as it is measured.')),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='jobs.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trials', to='projects.project')),
                ('provenance', models.OneToOneField(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='corpora.provenance')),
                ('source', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='corpora.corpus')),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.AddConstraint(
            model_name='candidate',
            constraint=models.UniqueConstraint(fields=('comparison', 'corpus'), name='one_candidate_a_corpus'),
        ),
        migrations.AddConstraint(
            model_name='measurement',
            constraint=models.UniqueConstraint(fields=('candidate', 'group'), name='one_measurement_a_group'),
        ),
        migrations.AddConstraint(
            model_name='measurement',
            constraint=models.UniqueConstraint(condition=models.Q(('candidate', None)), fields=('comparison',), name='one_grid'),
        ),
    ]
